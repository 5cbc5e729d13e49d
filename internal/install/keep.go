package install

import (
	"reflect"

	"github.com/skein-cli/skein/internal/base/settings"
	"github.com/skein-cli/skein/internal/datafolder/labels"
)

// scheduleKeep has every session kept, and the copies brought up to date each day.
func (r *run) scheduleKeep(program string) {
	files, wanted, err := r.scheduler(program)
	if err != nil {
		r.changes = append(r.changes, Change{Part: Keep, Text: "a daily run of skein index"}.failed(err))
		return
	}
	isChanged := false
	for _, file := range files {
		change := r.make("", settings.Offer{Part: Keep, Edit: file})
		r.changes = append(r.changes, change)
		if change.Action == Theirs || change.Action == Failed {
			return
		}
		isChanged = isChanged || change.Action != InPlace
	}
	change := r.schedule(wanted, isChanged)
	r.changes = append(r.changes, change)
	if change.Action != Failed {
		r.changes = append(r.changes, r.keepAll())
	}
}

func (r *run) schedule(wanted *schedule, isChanged bool) Change {
	change := Change{Part: Keep, Action: Add, Text: wanted.describe(wanted.Start)}
	old := r.record.Schedule
	switch {
	case reflect.DeepEqual(old, wanted) && !isChanged && r.isRunning(old):
		change.Action = InPlace
		return change
	case old != nil:
		change.Action = Update
	}
	if r.DryRun {
		return change
	}
	if old != nil {
		_ = r.stop(old) // it may have been taken away already
	}
	r.record.Schedule = wanted
	if err := r.record.save(); err != nil {
		return change.failed(err)
	}
	return change.failed(r.start(wanted))
}

func (r *run) keepAll() Change {
	change := Change{Part: Keep, Action: Add, Text: "skein keep --all", Note: "It makes a compressed copy of every session."}
	set, err := labels.Load(r.Setup.Dirs.Data)
	if set.KeepAll {
		change.Action = InPlace
		change.Note = ""
	}
	if err != nil || set.KeepAll || r.DryRun {
		return change.failed(err)
	}
	r.record.KeepsAll = true
	if err := r.record.save(); err != nil {
		return change.failed(err)
	}
	_, err = r.Keeper.KeepAll(r.ctx, true)
	return change.failed(err)
}

// unscheduleKeep leaves the scheduler's files to be taken back like any others.
func (r *run) unscheduleKeep() {
	takeBack := func(change Change, work func() error) {
		var err error
		if !r.DryRun {
			err = work()
		}
		if err == nil && !r.DryRun {
			err = r.record.save()
		}
		r.changes = append(r.changes, change.failed(err))
	}
	if r.record.KeepsAll {
		takeBack(Change{Part: Keep, Action: Remove, Text: "skein keep --all --off", Note: "The copies that were made stay."}, func() error {
			_, err := r.Keeper.KeepAll(r.ctx, false)
			r.record.KeepsAll = err != nil
			return err
		})
	}
	if s := r.record.Schedule; s != nil {
		takeBack(Change{Part: Keep, Action: Remove, Text: s.describe(s.Stop)}, func() error {
			if err := r.stop(s); err != nil && r.isRunning(s) {
				return err
			}
			r.record.Schedule = nil
			return nil
		})
	}
}
