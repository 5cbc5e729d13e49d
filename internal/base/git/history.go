package git

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Commit is one commit, with its changes to the files that were asked about.
type Commit struct {
	Hash, Subject       string
	Authored, Committed time.Time
	// Changes is empty for a merge.
	Changes []Change
}

// Change is what a commit did to one regular file. Before and After name blobs, and are empty where there was no file.
type Change struct {
	Path, Before, After string
	// From is the path before a rename, and else Path.
	From string
}

// History returns the commits up to tip that changed a file, under any of its names, oldest first.
func (r *Repository) History(tip, path string) ([]Commit, error) {
	commits, err := r.log("--follow", "--topo-order", tip, "--", path)
	// git also follows a file into the one that it was copied from, whose lines are another story.
	if at := slices.IndexFunc(commits, isCopy); at >= 0 {
		commits = commits[:at+1]
	}
	slices.Reverse(commits)
	return commits, err
}

func isCopy(c Commit) bool {
	return len(c.Changes) > 0 && c.Changes[0].Before == "" && c.Changes[0].From != c.Changes[0].Path
}

// Show returns one commit, given its full hash.
func (r *Repository) Show(hash string) (Commit, error) {
	commits, err := r.log("--max-count=1", hash, "--")
	if len(commits) == 0 {
		return Commit{}, err
	}
	return commits[0], err
}

// Merged returns the latest commits that a merge brings in, or none for any other commit.
func (r *Repository) Merged(hash string, limit int) ([]Commit, error) {
	if second, err := r.Resolve(hash + "^2"); err != nil || second == "" {
		return nil, err
	}
	return r.log("--no-merges", "--max-count="+strconv.Itoa(limit), hash+"^1.."+hash, "--")
}

// Between returns the latest commits of all local branches in a period, newest first.
func (r *Repository) Between(from, to time.Time, limit int) ([]Commit, error) {
	seconds := func(t time.Time) string { return strconv.FormatInt(min(max(t.Unix(), 0), math.MaxInt32), 10) }
	count := "--max-count=" + strconv.Itoa(limit)
	return r.log("--branches", "--no-merges", count, "--max-age="+seconds(from), "--min-age="+seconds(to), "--")
}

func (r *Repository) log(args ...string) (commits []Commit, err error) {
	options := []string{
		"-c", "log.follow=false", "log", "--no-show-signature", "--no-ext-diff", "--no-textconv", "--no-color", "--no-notes",
		"--encoding=UTF-8", "--root", "--raw", "--no-abbrev", "--ignore-submodules", "-z", "--format=%H %at %ct %s",
	}
	out, err := r.run(slices.Concat(options, []string{"--find-renames"}, args)...)
	if err != nil {
		// A partial clone lacks the blobs to compare, and a file that was renamed as it is needs none.
		out, err = r.run(slices.Concat(options, []string{"--find-renames=100%"}, args)...)
	}
	for fields := strings.Split(out, "\x00"); len(fields) > 1; {
		line := strings.TrimPrefix(fields[0], "\n")
		fields = fields[1:]
		if !strings.HasPrefix(line, ":") {
			commits = append(commits, commitOf(line))
			continue
		}
		var change Change
		if change, fields = changeOf(line, fields); change.Path != "" && commits != nil {
			commits[len(commits)-1].Changes = append(commits[len(commits)-1].Changes, change)
		}
	}
	return commits, err
}

func commitOf(line string) Commit {
	parts := append(strings.SplitN(line, " ", 4), "", "", "")
	date := func(text string) time.Time {
		seconds, _ := strconv.ParseInt(text, 10, 64) // git prints none for a broken date
		return time.Unix(seconds, 0).UTC()
	}
	return Commit{Hash: parts[0], Authored: date(parts[1]), Committed: date(parts[2]), Subject: parts[3]}
}

// changeOf reads ":MODE MODE BLOB BLOB STATUS" and the one or two paths that follow.
func changeOf(line string, paths []string) (c Change, rest []string) {
	parts := strings.Fields(line[1:])
	if len(parts) != 5 {
		return c, paths
	}
	c.From = paths[0]
	if status := parts[4][0]; (status == 'R' || status == 'C') && len(paths) > 1 {
		paths = paths[1:]
	}
	c.Path = paths[0]
	const regular = "100"
	if strings.HasPrefix(parts[0], regular) && parts[4][0] != 'C' {
		c.Before = parts[2]
	}
	if strings.HasPrefix(parts[1], regular) {
		c.After = parts[3]
	}
	return c, paths[1:]
}

// Files returns the blob of each regular file in a commit, by path.
func (r *Repository) Files(hash string) (map[string]string, error) {
	out, err := r.run("ls-tree", "-r", "-z", hash)
	files := map[string]string{}
	for entry := range strings.SplitSeq(out, "\x00") {
		about, path, _ := strings.Cut(entry, "\t")
		if strings.HasPrefix(about, "100") {
			files[path] = about[strings.LastIndexByte(about, ' ')+1:]
		}
	}
	return files, err
}
