package wire

import "github.com/skein-cli/skein/internal/wire/pack"

const (
	// BundleVersion is the format of a bundle.
	BundleVersion = 1
	// ForeignManifestVersion is that of a kept copy that came in a bundle. A reader of the
	// earlier formats would trust its paths and its SQL, and put them back as they are.
	ForeignManifestVersion = 3
)

// The names in a bundle, which is a tar file. The header comes first and the sums last. Between
// them, each session has its data and then its document, and each erased session its usage.
const (
	BundleHeaderName  = "skein-bundle.json"
	BundleDataName    = "sessions/%06d/data-%d.zst"
	BundleSessionName = "sessions/%06d/session.json"
	BundleUsageName   = "usage/%06d.json"
	// BundleSumsName has a line for each earlier file, as sha256sum writes them.
	BundleSumsName = "SHA256SUMS"
)

// BundleHeader is a bundle's first file.
type BundleHeader struct {
	Format
	// Notice is for a person who opens the file.
	Notice string `json:"notice"`
	// Created is in Unix milliseconds.
	Created int64 `json:"created"`
	// Home is the home folder on the machine that made it.
	Home string `json:"home"`
}

// BundledSession is a session with its subagents and versions. One that a fork needs comes before the fork.
type BundledSession struct {
	Identity
	Title   string     `json:"title"`
	Cwd     string     `json:"cwd"`
	Project string     `json:"project"`
	Kept    bool       `json:"kept,omitempty"`
	Labels  []Labelled `json:"labels,omitempty"`
	// Copies has the session as it is now first. The others follow oldest first, and have
	// versions or erased subagents; the rest of their members is Continued.
	Copies []BundledCopy `json:"copies"`
}

// BundledCopy is a native copy. Several can share one data file.
type BundledCopy struct {
	// Data numbers the session's data files from 0.
	Data     int      `json:"data"`
	Manifest Manifest `json:"manifest"`
}

// BundledUsage is a session of which only the billed calls are left.
type BundledUsage struct {
	Identity
	UsageFacts
	Pages []BundledPage `json:"pages"`
}

// BundledPage is a [BillPage], numbered by its place.
type BundledPage struct {
	IDs  []byte `json:"ids"`
	Data []byte `json:"data"`
}

// CountValues returns how many values [DecodeValues] would, without making them.
func CountValues(data []byte) (count int) {
	for r := pack.Read(pack.String(data)); r.More(); count++ {
		switch r.Int() {
		case classInteger:
			r.Int()
		case classReal:
			r.Fixed()
		case classText, classBlob:
			r.Str()
		}
	}
	return count
}
