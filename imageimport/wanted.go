package imageimport

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	imagev1 "github.com/openshift/api/image/v1"
)

// streamPair is a wanted stream and the live one. live is nil if it does not exist.
type streamPair struct{ wanted, live *imagev1.ImageStream }

// pair finds the live stream of each wanted one. Without Wanted, each live stream stands for itself.
func (s Source) pair(streams []imagev1.ImageStream) []streamPair {
	pairs := make([]streamPair, 0, len(streams))
	if s.Wanted == nil {
		for i := range streams {
			pairs = append(pairs, streamPair{&streams[i], &streams[i]})
		}
		return pairs
	}

	byName := make(map[string][]*imagev1.ImageStream, len(streams))
	for i := range streams {
		byName[streams[i].Name] = append(byName[streams[i].Name], &streams[i])
	}
	for i := range s.Wanted {
		wanted, found := &s.Wanted[i], false
		for _, live := range byName[wanted.Name] {
			if wanted.Namespace == "" || wanted.Namespace == live.Namespace {
				pairs, found = append(pairs, streamPair{wanted, live}), true
			}
		}
		if !found {
			pairs = append(pairs, streamPair{wanted: wanted})
		}
	}
	return pairs
}

// checkWanted returns an error if the last release's streams could pass for this one's.
func (s Source) checkWanted(pairs []streamPair) error {
	if s.Wanted == nil {
		return errors.New("nothing shows that the image streams were applied for this release: set Source.Wanted to the streams that you apply")
	}
	skip := newSkipList(s.Skip)
	for _, p := range pairs {
		switch {
		case p.live != nil && skip.stream(namesOf(p.live)):
		case p.wanted.Name == "" && p.live == nil:
			return errors.New("a stream in Source.Wanted has no name: if an apply fails, give the stream that you tried to apply")
		case p.live != nil && statesOnlyItsName(p.wanted) && hasAnySource(p.live):
			return fmt.Errorf("the stream %q in Source.Wanted has only a name: give it its spec, or use the one that your apply returned", p.wanted.Name)
		}
	}
	return nil
}

func statesOnlyItsName(stream *imagev1.ImageStream) bool {
	return !hasAnySource(stream) && len(stream.Annotations) == 0 && stream.Generation == 0 && stream.UID == ""
}

func hasAnySource(stream *imagev1.ImageStream) bool {
	return stream.Spec.DockerImageRepository != "" || slices.ContainsFunc(stream.Spec.Tags, func(tag imagev1.TagReference) bool { return tag.From != nil })
}

// difference says what the live stream lacks of the wanted one. It is empty once the stream is applied.
func (p streamPair) difference(liveTags []streamTag, position map[string]int, skip skipList) string {
	wanted, live := p.wanted, p.live
	switch {
	case wanted == live:
		return ""
	case wanted.UID != "" && wanted.UID != live.UID:
		return "it is an earlier or later stream of that name"
	case live.Generation < wanted.Generation:
		return "its latest change has not been seen"
	case wanted.Spec.DockerImageRepository != "" && wanted.Spec.DockerImageRepository != live.Spec.DockerImageRepository:
		return "its repository is not " + wanted.Spec.DockerImageRepository
	}
	for i := range wanted.Spec.Tags {
		tag := &wanted.Spec.Tags[i]
		at, exists := position[tag.Name]
		if tag.From == nil {
			continue
		}
		asWanted := exists && sameSource(tag, liveTags[at].spec, live.Namespace)
		if !asWanted && !skip.tag(namesOf(live), tag.Name) {
			return fmt.Sprintf("its tag %s is not from %s", tag.Name, tag.From.Name)
		}
	}
	var lacking []string
	for key, value := range wanted.Annotations {
		has, isSet := live.Annotations[key]
		same := isSet && has == value
		if !same && key != imagev1.DockerImageRepositoryCheckAnnotation { // every import stamps that one
			lacking = append(lacking, key+"="+value)
		}
	}
	if len(lacking) > 0 {
		return "it lacks the annotation " + slices.Min(lacking)
	}
	return ""
}

// sameSource compares what makes the server import a tag again. An empty namespace is the stream's
// own, and the server fills in an empty import mode.
func sameSource(wanted, live *imagev1.TagReference, namespace string) bool {
	if live == nil || live.From == nil {
		return false
	}
	wantedMode, liveMode := wanted.ImportPolicy.ImportMode, live.ImportPolicy.ImportMode
	sameMode := wantedMode == "" || liveMode == "" || wantedMode == liveMode
	sameNamespace := cmp.Or(wanted.From.Namespace, namespace) == cmp.Or(live.From.Namespace, namespace)
	return wanted.From.Kind == live.From.Kind && wanted.From.Name == live.From.Name && sameNamespace && wanted.Reference == live.Reference && sameMode
}

type skipEntry struct {
	stream, tag string
	hasTag      bool
}

func parseSkip(entry string) skipEntry {
	stream, tag, hasTag := strings.Cut(entry, ":")
	return skipEntry{stream, tag, hasTag}
}

type skipList map[skipEntry]bool

func newSkipList(entries []string) skipList {
	list := make(skipList, len(entries))
	for _, entry := range entries {
		list[parseSkip(entry)] = true
	}
	return list
}

func (l skipList) stream(names streamNames) bool {
	return l[skipEntry{stream: names.short}] || l[skipEntry{stream: names.full}]
}

func (l skipList) tag(names streamNames, tag string) bool {
	return l[skipEntry{names.short, tag, true}] || l[skipEntry{names.full, tag, true}]
}

// streamNames are the two ways to name a stream: alone, or after its namespace as in messages.
type streamNames struct{ short, full string }

func namesOf(stream *imagev1.ImageStream) streamNames {
	return streamNames{stream.Name, Tag{Namespace: stream.Namespace, Stream: stream.Name}.String()}
}

// deleteMatches removes the entries that name the stream or one of its tags.
func (l skipList) deleteMatches(name string, stream *imagev1.ImageStream) {
	delete(l, skipEntry{stream: name})
	for i := range stream.Spec.Tags {
		delete(l, skipEntry{name, stream.Spec.Tags[i].Name, true})
	}
	for i := range stream.Status.Tags {
		delete(l, skipEntry{name, stream.Status.Tags[i].Tag, true})
	}
}

// UnusedSkips returns, sorted, the entries of Skip that match no stream or tag, be it wanted or live.
// They are usually typos: log them or show them as a Note.
func (s Source) UnusedSkips(streams []imagev1.ImageStream) []string {
	unused := newSkipList(s.Skip)
	for _, p := range s.pair(streams) {
		for _, stream := range []*imagev1.ImageStream{p.wanted, cmp.Or(p.live, p.wanted)} {
			names := namesOf(stream)
			unused.deleteMatches(names.short, stream)
			unused.deleteMatches(names.full, stream)
		}
	}
	var entries []string
	for _, entry := range s.Skip {
		if unused[parseSkip(entry)] {
			entries = append(entries, entry)
		}
	}
	slices.Sort(entries)
	return slices.Compact(entries)
}
