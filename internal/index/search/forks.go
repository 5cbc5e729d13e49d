package search

import (
	"cmp"
	"slices"
)

// A fork is no result for what it only inherited from a session that is one.

// shortTail is the most chunks of a fork's own that are fetched to spare it the reading of what it inherited.
const shortTail = 2

// originIsResult reports whether c is a fork of a session that would be listed in its place.
func (r *run) originIsResult(c *candidate) bool {
	origin := r.catalog.Relative(c.row, cmp.Or(c.row.ForkOf, c.row.Origin))
	return origin != nil && r.isResult(origin) && !r.Query.Excludes()
}

// findTail sets the tail of a long fork that has added little.
func (r *run) findTail(c *candidate) error {
	at := c.row.Inherited + 1
	if !c.mustAdd || at == 1 {
		return nil
	}
	if at <= c.row.Messages && len(r.reading(c).unread) <= 2*shortTail {
		return nil
	}
	tail := []int64{}
	for chunks := 0; at <= c.row.Messages; chunks++ {
		if chunks == shortTail {
			return nil
		}
		bodies, err := r.index.Chunk(c.row.Key, at)
		if err != nil || len(bodies) == 0 {
			return err
		}
		for _, b := range bodies {
			tail = append(tail, b.ID)
		}
		at = bodies[0].Last + 1
	}
	c.tail = tail
	return nil
}

// settleFork leaves the doubt about a candidate whose only matches in its text are inherited.
func (r *run) settleFork(c *candidate) error {
	c.doubtful = false
	if !c.mustAdd {
		return nil
	}
	read := r.reading(c)
	mayBeOwn := func(d int32) bool {
		doc := r.docs.docs[d]
		return c.tail == nil || doc.row != c.row || slices.Contains(c.tail, doc.body)
	}
	if err := r.readUntil(c, mayBeOwn, func() bool { return read.own }); err != nil || read.own {
		return err
	}
	c.doubtful = r.isCertainInText(c)
	err := r.readUntil(c, anyDoc, func() bool { return c.doubtful || len(read.best) > 0 })
	c.doubtful = c.doubtful || len(read.best) > 0
	return err
}

// isCertainInText reports whether the postings prove a match in a session's text.
func (r *run) isCertainInText(c *candidate) bool {
	return slices.ContainsFunc(r.terms, func(t *term) bool {
		return t.exact && !t.Filler && slices.ContainsFunc(r.docsOf(c.row), func(d int32) bool { return t.marks[d] != 0 })
	})
}
