package imageimport

import (
	"cmp"
	"fmt"

	imagev1 "github.com/openshift/api/image/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/text"
)

// Source describes the imports that an operator answers for. The zero value waits for every
// tag of every stream that it is given.
type Source struct {
	// Name is the source's name in reports. The default is "imports".
	Name string
	// Expect lists streams that must exist. One that does not is pending.
	Expect []string
	// Skip lists what to leave out, by exact name: "stream" or "stream:tag".
	// See [Source.UnusedSkips].
	Skip []string
	// OnFailure is what a failed tag does. The default is [Block].
	OnFailure FailureMode

	// Annotations must be on the expected streams, or on all if Expect is empty. Until then the
	// source is Progressing. Put the release in one when you apply the streams, so that the old
	// release's healthy streams cannot publish the new version.
	Annotations map[string]string
	// Generations does the same by the generation that applying each stream returned.
	Generations map[string]int64

	// Delays override the policy's. Recovery defaults to none, since import status does not flap.
	Delays conditions.Delays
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

const (
	reasonFailed  = "FailedImageImports"
	reasonPending = "ImportingImages"
)

// Report says how the imports are. A pending tag is Progressing, and a failed one does what
// OnFailure says. A failure is named once, however many aliases lead to it.
func (s Source) Report(streams []imagev1.ImageStream) conditions.Report {
	report := conditions.Report{Source: cmp.Or(s.Name, "imports"), Delays: s.Delays}
	report.Delays.Recovery = cmp.Or(s.Delays.Recovery, conditions.NoDelay)
	switch s.OnFailure {
	case "", Block, Degrade, ReportOnly:
	default:
		report.Err = fmt.Errorf("the import failure mode %q is not block, degrade or report", s.OnFailure)
		return report
	}

	for _, t := range s.verdicts(streams, entry.needsAttention) {
		if t.State == Failed {
			report.Findings = s.appendFailure(report.Findings, t)
			continue
		}
		report.Findings = append(report.Findings, conditions.Finding{
			Effect: conditions.Progressing, Subject: t.String(), Reason: reasonPending, Message: text.Cut(t.Message, longestError),
		})
	}
	return report
}

// longestError leaves room in a message for the remedy, and for other tags.
const longestError = 600

func (s Source) appendFailure(findings []conditions.Finding, t Tag) []conditions.Finding {
	f := conditions.Finding{Effect: conditions.Degraded, Subject: t.String(), Reason: reasonFailed, Since: t.Since}
	f.Message = "import failed: " + text.Cut(text.Line(t.Message), longestError) + ". " + t.Cause.Remedy() + ", or put the stream on the skip list."
	switch s.OnFailure {
	case ReportOnly:
		f.Effect = conditions.Note
	case Degrade:
	default:
		findings = append(findings, conditions.Finding{Effect: conditions.Unfinished, Subject: f.Subject, Reason: reasonFailed, Message: "import failed"})
	}
	return append(findings, f)
}
