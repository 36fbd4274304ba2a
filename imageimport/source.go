// Package imageimport reports on the imports of OpenShift image streams.
//
// An image stream names container images by tag. OpenShift imports a tag by looking its image up
// in a registry. If that fails, it notes the error on the stream and does not try again.
//
// A [Source] has the streams that this release wants. [Source.Report] turns the live ones into a conditions.Report,
// [Source.Tags] gives the state of each tag, and [Source.SendRetries] makes the retries that OpenShift does not.
//
// No function reads a clock, changes its input or does I/O of its own. The cost grows with the
// number of tags, however they refer to each other.
package imageimport

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	imagev1 "github.com/openshift/api/image/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/text"
)

// Source describes the imports that an operator answers for. Only Wanted is required.
type Source struct {
	// Name is the source's name in reports. The default is "imports".
	Name string
	// Wanted are this release's streams: as you apply them, or as your apply returned them. Other
	// streams are ignored. If the operator has none, give an empty list rather than nil.
	//
	// The last release's streams look healthy, so each wanted stream holds the version until the live one
	// has all that it states: the source of each spec tag, the repository, the annotations, the UID, and
	// at least the generation. One without a namespace stands for its name in any.
	Wanted []imagev1.ImageStream
	// Skip lists what to leave out, by exact name: "stream" or "stream:tag". The stream may have its namespace in front,
	// as it does in messages, and then stands only for the one in that namespace. See [Source.UnusedSkips]. Nil means
	// that the operator has no skip list, so no remedy names one. If it has one that is empty, give an empty list.
	Skip []string
	// OnFailure is what a failed tag does. The default is [Block].
	OnFailure FailureMode
	// NoWait keeps an import that is under way from holding the version or being Progressing. A stream
	// that is absent or not applied yet still does both. An import that never ends is then not reported.
	NoWait bool

	// Delays override the policy's. Recovery defaults to none, since import status does not flap.
	Delays conditions.Delays

	// Retries is what [Source.SendRetries] last returned. With it, a report also shows why a retry failed.
	Retries *Retries
	// MaxRetryInterval is the longest wait between two retries of a tag. The default is 30 minutes.
	MaxRetryInterval time.Duration
}

// FailureMode is what a failed tag does to the status.
type FailureMode string

const (
	// Block makes it Degraded and holds the version.
	Block FailureMode = "block"
	// Degrade makes it Degraded and lets the version be published.
	Degrade FailureMode = "degrade"
	// ReportOnly names it on the healthy conditions, with the reason FailedImageImports.
	ReportOnly FailureMode = "report"
)

// Report says how the imports are. A pending tag is Progressing, and a failed one does what
// OnFailure says. A failure is named once, however many aliases lead to it.
//
// A pending tag whose last attempt failed counts as failed too: if the new attempt ends in the
// same error, the server writes nothing and the tag stays pending for good.
//
// A failure's delay counts from when it is first reported, and not from the time of its error. So a tag
// that is taken off the skip list gets a retry before its old error makes anything Degraded.
//
// The report has an error if Wanted is nil, or if a wanted stream states too little to be told from the last release's.
func (s Source) Report(streams []imagev1.ImageStream) conditions.Report {
	report := conditions.Report{Source: cmp.Or(s.Name, "imports"), Delays: s.Delays}
	report.Delays.Recovery = cmp.Or(s.Delays.Recovery, conditions.NoDelay)
	if !slices.Contains([]FailureMode{"", Block, Degrade, ReportOnly}, s.OnFailure) {
		report.Err = fmt.Errorf("the import failure mode %q is not block, degrade or report", s.OnFailure)
		return report
	}

	pairs := s.pair(streams)
	unsettled := s.collectTags(pairs, streamTag.needsAttention)
	report.Err, report.Remaining = s.checkWanted(pairs), s.remaining(unsettled)
	var failing []Tag
	for _, t := range unsettled {
		switch {
		case s.Awaits(t):
			report.Findings = append(report.Findings, conditions.Finding{
				Effect: conditions.Progressing, Subject: t.String(), Reason: ReasonImportingImages, Message: text.Cut(t.Message, maxErrorBytes),
			})
		case t.Failing() && s.blocks():
			report.Findings = append(report.Findings, conditions.Finding{
				Effect: conditions.Unfinished, Subject: t.String(), Reason: ReasonFailedImageImports, Message: "import failed",
			})
		}
		if t.Failing() {
			failing = append(failing, t)
		}
	}
	report.Findings = append(report.Findings, s.failures(failing)...)
	return report
}

// remaining counts the tags that hold the version, so that a slow run of imports is no stall.
// It is 0, not known, until every stream has its tags: an early low count would hide later progress.
func (s Source) remaining(unsettled []Tag) int {
	count := 0
	for _, t := range unsettled {
		switch {
		case t.Name == "" && s.Awaits(t):
			return 0
		case s.Awaits(t), t.Failing() && s.blocks():
			count++
		}
	}
	return count
}

// Awaits reports whether the tag makes the source Progressing: it is Pending, and neither
// NoWait nor OnFailure says to go on without it.
func (s Source) Awaits(t Tag) bool {
	switch {
	case t.State != Pending:
		return false
	case t.awaitsApply():
		return true
	}
	return !s.NoWait && (s.blocks() || !t.Failing())
}

func (s Source) blocks() bool { return s.OnFailure == "" || s.OnFailure == Block }

// The reasons that [Source.Report] gives to conditions.
const (
	ReasonImportingImages    = "ImportingImages"    // a tag or a stream is pending
	ReasonFailedImageImports = "FailedImageImports" // an import has failed
)

// The reasons of a [Tag]. One with an import error has the server's reason instead.
const (
	TagReasonAbsent          = "Absent"          // the stream is wanted and does not exist
	TagReasonNotApplied      = "NotApplied"      // the stream lacks something that the wanted one states
	TagReasonImporting       = "Importing"       // the import is still to come
	TagReasonRepositoryError = "RepositoryError" // the server noted an error for the whole repository
	TagReasonRepositoryEmpty = "RepositoryEmpty" // the repository is empty or could not be listed
	TagReasonSkipped         = "Skipped"         // the skip list covers it
	TagReasonNoSource        = "NoSource"        // it is filled by a push or by the repository's import
	TagReasonCopied          = "Copied"          // it was copied once from another stream or image
	TagReasonReference       = "Reference"       // it has reference: true
	TagReasonAliasNotFilled  = "AliasNotFilled"  // the server did not give the alias its target's image
	TagReasonUnresolvable    = "Unresolvable"    // the alias leads to no tag, or in a circle
)
