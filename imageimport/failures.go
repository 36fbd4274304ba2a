package imageimport

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	imagev1 "github.com/openshift/api/image/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/text"
)

// A condition's message has 4 KiB. These leave room in it for remedies, and for other sources.
const (
	maxErrorBytes   = 600
	maxListedAlone  = 4
	maxSummaryBytes = 3500
)

// failures returns a finding for each failing tag, with its error and the remedy. If there are more
// than a message holds, it returns one that sums them up.
func (s Source) failures(failing []Tag) []conditions.Finding {
	effect := conditions.Degraded
	if s.OnFailure == ReportOnly {
		effect = conditions.Note
	}
	if len(failing) > maxListedAlone {
		return []conditions.Finding{{Effect: effect, Reason: ReasonFailedImageImports, Message: s.summary(failing)}}
	}
	var findings []conditions.Finding
	for _, t := range failing {
		message := errorOf(t) + ". " + t.Cause.Remedy() + "."
		if t.fromRepository {
			message += " " + importRepositoryAgain
		}
		if s.Skip != nil {
			message += " " + orSkip
		}
		findings = append(findings, conditions.Finding{Effect: effect, Subject: t.String(), Reason: ReasonFailedImageImports, Message: message})
	}
	return findings
}

const (
	orSkip = "To go on without a stream or tag, put it on the skip list."

	importRepositoryAgain = "Nothing retries the import of a dockerImageRepository: to have it imported again, remove the stream's annotation " +
		imagev1.DockerImageRepositoryCheckAnnotation + ". To drop a tag that is not wanted, use oc tag -d."
)

func errorOf(t Tag) string {
	if t.State == Failed {
		return "import failed: " + text.Cut(t.Message, maxErrorBytes)
	}
	return text.Cut(t.Message, maxErrorBytes)
}

// summary names every stream, then every cause with its remedy, and then as many errors as fit:
//
//	56 imports failed, in openshift/dotnet, openshift/ruby
//	55 such as openshift/dotnet:6: The image was not found: ...
//	openshift/ruby:3: Access was refused: ...
//	openshift/dotnet:6: import failed: ...
func (s Source) summary(failing []Tag) string {
	failing = slices.SortedStableFunc(slices.Values(failing), compareTags)
	var streams []string
	byCause := map[Cause][]Tag{}
	for _, t := range failing {
		streams = append(streams, Tag{Namespace: t.Namespace, Stream: t.Stream}.String())
		byCause[t.Cause] = append(byCause[t.Cause], t)
	}

	var remedies []string
	for _, cause := range slices.Sorted(maps.Keys(byCause)) {
		tags := byCause[cause]
		which := tags[0].String()
		if len(tags) > 1 {
			which = fmt.Sprintf("%d such as %s", len(tags), which)
		}
		remedies = append(remedies, which+": "+cause.Remedy()+".")
	}
	if slices.ContainsFunc(failing, func(t Tag) bool { return t.fromRepository }) {
		remedies = append(remedies, importRepositoryAgain)
	}
	if s.Skip != nil {
		remedies = append(remedies, orSkip)
	}

	advice := strings.Join(remedies, "\n")
	summary := fmt.Sprintf("%d imports failed, in %s\n%s", len(failing), asManyAsFit(slices.Compact(streams), maxSummaryBytes-len(advice)), advice)
	for _, t := range causesInTurn(byCause) {
		detail := "\n" + t.String() + ": " + errorOf(t)
		if len(summary)+len(detail) > maxSummaryBytes {
			break
		}
		summary += detail
	}
	return summary
}

// asManyAsFit lists the names in about so many bytes, and counts the rest.
func asManyAsFit(names []string, room int) string {
	for i, name := range names {
		room -= len(name) + len(", ")
		if room < 0 {
			return text.List(names, max(i, 1))
		}
	}
	return strings.Join(names, ", ")
}

// causesInTurn lists the first tag of each cause, then the second of each, and so on.
func causesInTurn(byCause map[Cause][]Tag) []Tag {
	turn := map[Tag]int{}
	for _, tags := range byCause {
		for i, t := range tags {
			turn[t] = i
		}
	}
	return slices.SortedFunc(maps.Keys(turn), func(a, b Tag) int { return cmp.Or(cmp.Compare(turn[a], turn[b]), compareTags(a, b)) })
}
