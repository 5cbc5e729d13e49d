package skein

import (
	"context"
	"time"

	"github.com/skein-cli/skein/internal/custody"
)

// KeepStatus says what is kept and what is in danger.
type KeepStatus struct {
	// All reports that every session is kept, future ones included.
	All bool `json:"all"`
	// Sessions counts those with a kept copy, without subagents but with the empty and hidden ones that a list leaves out.
	// Gone counts those that their agent no longer has.
	Sessions int `json:"sessions"`
	Gone     int `json:"gone"`
	// Bytes is the room that the copies take.
	Bytes  int64    `json:"bytes"`
	AtRisk []Expiry `json:"at_risk"`
	// VerifiedAt is a time since which every copy has been read back, if there is one. Damaged counts those that could not be mended.
	VerifiedAt *time.Time `json:"verified_at"`
	Damaged    int        `json:"damaged"`
	Meta       Meta       `json:"-"`
}

func keepStatusOf(s custody.Status, err error) (*KeepStatus, error) {
	if err != nil {
		return nil, err
	}
	return &KeepStatus{
		All: s.All, Sessions: s.Sessions, Gone: s.Gone, Bytes: s.Bytes, VerifiedAt: s.VerifiedAt, Damaged: s.Damaged, Meta: metaOf(s.Meta),
		AtRisk: convert(s.AtRisk, func(e custody.Expiry) Expiry { return Expiry(e) }),
	}, nil
}

// Expiry warns that an agent is about to erase sessions that are not kept.
type Expiry struct {
	Agent string `json:"agent"`
	// Sessions counts those that reach the age of Days within a week, or are past it.
	Sessions int `json:"sessions"`
	Days     int `json:"days"`
	// Setting is the agent's own setting for that age.
	Setting string `json:"setting"`
}

// String returns the warning with both remedies.
func (e Expiry) String() string { return custody.Expiry(e).String() }

// Keeping reports on the kept copies.
func (c *Client) Keeping(ctx context.Context) (_ *KeepStatus, err error) {
	defer publish(&err)
	if c.OnHub() {
		return &KeepStatus{AtRisk: []Expiry{}, Meta: Meta{Warnings: []Warning{}}}, nil // nothing there is ever erased
	}
	return keepStatusOf(c.keeper.Status(ctx, c.freshness))
}

// KeepAll keeps every session from now on and verifies the copies, or stops adding new ones. It never removes a copy.
func (c *Client) KeepAll(ctx context.Context, on bool) (_ *KeepStatus, err error) {
	defer publish(&err)
	if err := c.source.MayChange("keep sessions"); err != nil {
		return nil, err
	}
	return keepStatusOf(c.keeper.KeepAll(ctx, on))
}

// Keep makes a compressed copy of a session and its subagents, which every refresh brings up
// to date and which stands in for them if their agent erases them. With on false it removes the copy.
func (c *Client) Keep(ctx context.Context, id string, on bool) (_ *SessionInfo, err error) {
	defer publish(&err)
	if err := c.source.MayChange("keep a session"); err != nil {
		return nil, err
	}
	return infoOf(c.keeper.Keep(ctx, id, on))
}

// VerifyOptions adjust [Client.Verify].
type VerifyOptions struct {
	// Share reads back only the next seventh of the copies, for a check that runs on a schedule.
	Share bool
}

// VerifyResult counts the sessions whose copies were read back, and those of them that were mended.
type VerifyResult struct {
	Read   int  `json:"read"`
	Mended int  `json:"mended"`
	Meta   Meta `json:"-"`
}

// Verify brings the kept copies up to date, reads them back, and mends what it can from the agents' stores.
// It fails if any session that is to be kept is left without a sound copy.
func (c *Client) Verify(ctx context.Context, o VerifyOptions) (_ *VerifyResult, err error) {
	defer publish(&err)
	if err := c.local.MayChange("verify the kept copies"); err != nil {
		return nil, err
	}
	check, err := c.keeper.Verify(ctx, c.freshness, o.Share)
	if err != nil {
		return nil, err
	}
	return &VerifyResult{Read: check.Read, Mended: check.Mended, Meta: metaOf(check.Meta)}, nil
}
