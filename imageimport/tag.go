package imageimport

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	imagev1 "github.com/openshift/api/image/v1"

	"github.com/steadystate/steadystate/internal/text"
)

// State says where a tag's import stands.
type State string

const (
	// Imported means that the tag has the image that its spec asks for.
	Imported State = "Imported"
	// Pending means that an import is still to come. If the tag has a Cause, the last
	// attempt failed, and the stream cannot show whether this one has failed the same way.
	Pending State = "Pending"
	// Failed means that the import failed. OpenShift does not try again unless the tag is scheduled.
	Failed State = "Failed"
	// Skipped means that the skip list covers the tag, or the tag that it is an alias of.
	Skipped State = "Skipped"
	// NotImported means that no import will come, by design: the tag is pushed, copied,
	// a reference, or an alias that leads nowhere or that the server did not fill.
	NotImported State = "NotImported"
)

// Tag is the state of one tag, or of a stream as a whole.
type Tag struct {
	Namespace, Stream string
	// Name is empty for the whole stream: it is absent or not applied yet, or its repository import is pending or failed.
	Name  string
	State State
	// Usable is whether the tag has an image, which a failed or pending tag may still have.
	Usable bool
	// AliasOf is set for an alias, a tag that follows another of its stream. It names the tag at
	// the end of the chain, whose state the alias shares.
	AliasOf string
	// Reason and Message explain the state. For an import error they are the server's own, less
	// any secret, and may hold control characters. The error of a failed retry follows in Message.
	Reason, Message string
	// Cause is set if the tag has an import error, whatever its state.
	Cause Cause
	// Since is when that error's text first appeared.
	Since time.Time

	// fromRepository marks a failure in the import of spec.dockerImageRepository, which is not retried.
	fromRepository bool
}

// String returns "namespace/stream:tag", less any part that is empty.
func (t Tag) String() string {
	name := t.Stream
	if t.Namespace != "" {
		name = t.Namespace + "/" + name
	}
	if t.Name != "" {
		name += ":" + t.Name
	}
	return name
}

// Failing reports whether the last attempt to import the tag failed: it is Failed, or Pending with an error.
func (t Tag) Failing() bool { return t.State == Failed || t.State == Pending && t.Cause != "" }

// awaitsApply reports whether the stream waits on the operator rather than on an import.
func (t Tag) awaitsApply() bool {
	return t.Name == "" && (t.Reason == TagReasonAbsent || t.Reason == TagReasonNotApplied)
}

// Tags returns the state of every tag in the spec or status of the wanted streams, and of each
// stream that is itself pending or failed, sorted by namespace, stream and name. If Wanted is nil, it takes every stream.
//
// The server records neither progress nor success, only errors. But a tag's spec, its error and its newest image
// each have a generation, and the higher is the newer. An absent one counts as 0. The first case that fits decides:
//
//   - A tag that is on the skip list, or whose stream is, is Skipped.
//   - A tag that names a digest, and has that image from that repository, is Imported.
//   - Any other tag that imports a DockerImage is Failed if its error is at least as new as its spec, Imported
//     if its image is, and otherwise Pending.
//   - An alias has the state of the tag that it leads to. It is NotImported if it leads nowhere or in a circle, or if
//     that tag is imported and the alias was not given its image. The server can miss an alias of an alias in this way.
//   - A tag without a source is Failed if it has an error and the stream imports a repository.
//   - Any other tag is NotImported: it is pushed, copied or a reference. It may carry a leftover error,
//     which is shown here and never retried.
//
// A stream that is absent or not applied yet has a Pending entry with an empty name. So has one with
// spec.dockerImageRepository, until the server has tried it. The server stores no error if it cannot list the repository,
// so that entry is Failed when nothing in the status can have come from there, even if other tags were imported. An empty
// repository looks the same. The fault stays unseen if the stream has a pushed tag, or any tag from that repository.
func (s Source) Tags(streams []imagev1.ImageStream) []Tag {
	tags := s.collectTags(s.pair(streams), func(streamTag) bool { return true })
	if tags == nil {
		return []Tag{}
	}
	slices.SortStableFunc(tags, compareTags)
	return tags
}

func compareTags(a, b Tag) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Stream, b.Stream), cmp.Compare(a.Name, b.Name))
}

// describe returns the tag as callers see it.
func describe(stream *imagev1.ImageStream, e streamTag) Tag {
	tag := Tag{Namespace: stream.Namespace, Stream: stream.Name, Name: e.name, Usable: e.usable()}
	tag.State, tag.Reason, tag.Message = e.phase.explain()
	origin := e
	if e.origin != nil {
		origin, tag.AliasOf = *e.origin, e.origin.name
	}
	switch {
	case e.phase == failed:
		tag.fromRepository = !origin.importable()
		return tag.withError("", origin)
	case e.phase == lastAttemptFailed:
		return tag.withError("waiting for the import; the last attempt failed: ", origin)
	case e.failure() == nil, e.phase == skipped, e.phase == imported && e.origin == nil:
		return tag
	}
	return tag.withError("a leftover error, which nothing retries: ", e)
}

// withError returns t with the import error of e, which must have one.
func (t Tag) withError(prefix string, e streamTag) Tag {
	failure, image := e.failure(), ""
	if e.hasSource() {
		image = e.spec.From.Name
	}
	t.Reason, t.Message = failure.Reason, prefix+cmp.Or(text.Redact(failure.Message), "no error text")
	t.Cause, t.Since = classify(failure.Reason, failure.Message, image), failure.LastTransitionTime.UTC()
	return t
}

func (v phase) explain() (state State, reason, message string) {
	switch v {
	case imported:
		return Imported, "", ""
	case importing, lastAttemptFailed:
		return Pending, TagReasonImporting, "waiting for the import"
	case failed:
		return Failed, "", ""
	case skipped:
		return Skipped, TagReasonSkipped, "on the skip list"
	case pushed:
		return NotImported, TagReasonNoSource, "has no source to import from; it is filled by a push or a repository import"
	case copied:
		return NotImported, TagReasonCopied, "copied once from another stream or image"
	case reference:
		return NotImported, TagReasonReference, "refers to an image that is never checked"
	case unfilled:
		return NotImported, TagReasonAliasNotFilled, "an alias that was not given the imported image; point it straight at the tag that is imported"
	default:
		return NotImported, TagReasonUnresolvable, "an alias that leads to no tag, or in a circle"
	}
}

// aliasTarget returns the tag that spec follows, if that is a tag of the same stream.
func aliasTarget(stream *imagev1.ImageStream, spec *imagev1.TagReference) (string, bool) {
	if spec == nil || spec.From == nil {
		return "", false
	}
	from := spec.From
	if from.Kind != "ImageStreamTag" || from.Namespace != "" && from.Namespace != stream.Namespace {
		return "", false
	}
	if name, tag, qualified := strings.Cut(from.Name, ":"); qualified {
		return tag, name == stream.Name
	}
	return from.Name, true
}

// chainEnds takes each alias's target, and returns the name at the end of each alias's chain. An alias that
// leads into a circle is left out. Each alias is followed once, so a chain of any length costs its length.
func chainEnds(targets map[string]string) map[string]string {
	isAlias := func(name string) bool {
		_, found := targets[name]
		return found
	}
	ends, followed := map[string]string{}, map[string]bool{}
	for name := range targets {
		var chain []string
		for ; isAlias(name) && !followed[name]; name = targets[name] {
			chain, followed[name] = append(chain, name), true
		}
		if end, joinsEarlierChain := ends[name]; joinsEarlierChain {
			name = end
		}
		for _, alias := range chain {
			ends[alias] = name
		}
	}
	maps.DeleteFunc(ends, func(_, end string) bool { return isAlias(end) })
	return ends
}

// aliasPhase is the origin's phase, unless the origin's image never reached the alias. The
// server can miss an alias of an alias, and no import will make up for that.
func aliasPhase(alias, origin streamTag) phase {
	if origin.phase != imported {
		return origin.phase
	}
	if !alias.usable() {
		return unfilled
	}
	has, wanted := alias.status.Items[0], origin.status.Items[0]
	if has.Image != wanted.Image && has.Generation < wanted.Generation {
		return unfilled
	}
	return imported
}
