package input

import (
	"bytes"
	"errors"
	"io"
	"path"
	"strings"
)

// smallFile is the size below which a file with anything wanted is parsed as it was written, so
// that an anchor in an unwanted object still works.
const smallFile = 256 << 10

var errBinary = errors.New("binary data, not YAML or JSON")

// readText adds all of a file's objects or, if it has a fault, none.
func (s *search) readText(p place, r io.Reader) error {
	head, err := s.startText(r)
	whole := errors.Is(err, io.EOF)
	switch {
	case err != nil && !whole:
		return err
	case path.Base(p.inner) == timestampFile:
		s.dump.noteTimestamps(head)
		return nil
	case whole && p.named(): // parsed in any case, to say what it is if it is nothing of use
		return s.parseText(p, head)
	case bytes.IndexByte(head[:min(len(head), sniffed)], 0) >= 0 && (p.named() || s.interest.inPath(p.inner)):
		return errBinary
	case p.named():
		if err := checkOutputFormat(head); err != nil {
			return err
		}
	}
	return s.siftText(p, head, whole)
}

// siftText parses a file only if something in it may be wanted. head is its start, or the whole of it.
func (s *search) siftText(p place, head []byte, whole bool) (err error) {
	sieve := &sieve{interest: s.interest, text: s.sifted[:0]}
	if whole {
		err = sieve.finish(head)
	} else {
		err = sieve.sift(s.text, func(size int) error { return s.budget.mayHold(p, size) })
	}
	s.sifted = sieve.text
	// A clusteroperators.yaml in which no kind can be seen is empty or broken, and that matters.
	// So does a file that holds an error from oc.
	promised := whole && !sieve.sawKind && (s.interest.inPath(p.inner) || !isNotes(p) && clientError.Match(head))
	switch {
	case err != nil:
		return sieve.blame(err)
	case len(sieve.text) == 0 && !promised:
		if !sieve.sawKind && !p.named() {
			s.passedOver.add(p.inner)
		}
		return nil
	case whole:
		err = s.parseText(p, head)
	default:
		err = s.parseText(p, sieve.text)
	}
	if err != nil && !errors.Is(err, errBomb) && !sieve.sawWanted && isNotes(p) {
		s.passedOver.add(p.inner) // notes may speak of a kind
		return nil
	}
	return sieve.blame(err)
}

func isNotes(p place) bool { return strings.EqualFold(path.Ext(p.inner), ".txt") }

// startText points s.text at r, as UTF-8. It returns the start of the text, with io.EOF if that is all.
func (s *search) startText(r io.Reader) ([]byte, error) {
	s.text.Reset(r)
	head, err := s.text.Peek(smallFile)
	order := utf16Order(head)
	if order == nil || err != nil && !errors.Is(err, io.EOF) {
		return head, err
	}
	s.text.Reset(newUTF16Reader(io.MultiReader(bytes.NewReader(bytes.Clone(head)), r), order))
	return s.text.Peek(smallFile)
}

func (s *search) parseText(p place, data []byte) error {
	if err := s.budget.mayHold(p, len(data)); err != nil {
		return err
	}
	s.budget.noteParsed(p, len(data))
	f := file{place: p, wanted: s.interest.kinds, watched: s.watched}
	if err := f.read(data); err != nil {
		return err
	}
	for _, warning := range f.warnings {
		s.warn(p, warning)
	}
	for id := range changing(f.records) {
		if id.kind == ClusterOperator {
			s.recorded = append(s.recorded, id.name)
		}
	}
	s.records = append(s.records, f.records...)
	return nil
}
