package imageimport

import (
	"cmp"
	"fmt"
	"time"

	imagev1 "github.com/openshift/api/image/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/text"
)

// Source describes the imports that an operator answers for. The zero value waits for every
// tag of every stream that it is given.
//
// In Expect, Skip and Generations, a stream's name may have its namespace in front, as it does in
// messages: "openshift/ruby". It then stands only for the stream in that namespace.
type Source struct {
	// Name is the source's name in reports. The default is "imports".
	Name string
	// Expect lists streams that must exist. One that does not is pending. Without Expect or
	// Generations, an empty list of streams is healthy and does not hold the version.
	Expect []string
	// Skip lists what to leave out, by exact name: "stream" or "stream:tag".
	// See [Source.UnusedSkips]. Nil means that the operator has no skip list, so no remedy names one.
	// If it has one that is empty, give an empty list.
	Skip []string
	// OnFailure is what a failed tag does. The default is [Block].
	OnFailure FailureMode
	// NoWait keeps an import that is under way from holding the version or being Progressing.
	// A stream that is absent or not applied yet still does both.
	// An import that never ends is then not reported.
	NoWait bool

	// Annotations show that a stream has been applied for this release. Until the expected streams
	// have them, or all streams if Expect is empty, the source is Progressing. Put the release in
	// one, so that the old release's healthy streams cannot publish the new version.
	// Set Expect too: only streams that are given are checked, so an empty list passes.
	Annotations map[string]string
	// Generations shows the same in another way: for each stream's name, the metadata.generation
	// that applying it returned. These streams must exist too.
	Generations map[string]int64

	// Delays override the policy's. Recovery defaults to none, since import status does not flap.
	Delays conditions.Delays

	// Retries is what [Source.SendRetries] last returned. With it, a report also shows why a retry
	// failed, and a failure's delay counts from when it is first reported, not from the error's time:
	// a tag that is taken off the skip list gets a retry before its old error makes anything Degraded.
	// To report before the first retry, start with &Retries{}.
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
func (s Source) Report(streams []imagev1.ImageStream) conditions.Report {
	report := conditions.Report{Source: cmp.Or(s.Name, "imports"), Delays: s.Delays}
	report.Delays.Recovery = cmp.Or(s.Delays.Recovery, conditions.NoDelay)
	switch s.OnFailure {
	case "", Block, Degrade, ReportOnly:
	default:
		report.Err = fmt.Errorf("the import failure mode %q is not block, degrade or report", s.OnFailure)
		return report
	}

	unsettled := s.collectTags(streams, streamTag.needsAttention)
	report.Remaining = s.remaining(unsettled)
	for _, t := range unsettled {
		subject := t.String()
		switch {
		case s.Awaits(t):
			report.Findings = append(report.Findings, conditions.Finding{
				Effect: conditions.Progressing, Subject: subject, Reason: ReasonImportingImages, Message: text.Cut(t.Message, maxErrorBytes),
			})
		case t.Failing() && s.blocks():
			report.Findings = append(report.Findings, conditions.Finding{
				Effect: conditions.Unfinished, Subject: subject, Reason: ReasonFailedImageImports, Message: "import failed",
			})
		}
		if t.Failing() {
			report.Findings = append(report.Findings, s.failure(t))
		}
	}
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

// longestError leaves room in a message for the remedy, and for other tags.
const maxErrorBytes = 600

// failure is the finding that names a failing tag, its error and the remedy.
func (s Source) failure(t Tag) conditions.Finding {
	f := conditions.Finding{Effect: conditions.Degraded, Subject: t.String(), Reason: ReasonFailedImageImports}
	remedy := t.Cause.Remedy()
	if s.Skip != nil {
		remedy += ", or put the stream on the skip list"
	}
	f.Message = text.Cut(text.Line(t.Message), maxErrorBytes) + ". " + remedy + "."
	if t.State == Failed {
		f.Message = "import failed: " + f.Message
	}
	// The error's time does not count where a new attempt may end it: a pending tag's, or a retry.
	if t.State == Failed && s.Retries == nil {
		f.Since = t.Since
	}
	if s.OnFailure == ReportOnly {
		f.Effect = conditions.Note
	}
	return f
}
