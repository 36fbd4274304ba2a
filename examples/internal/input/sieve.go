package input

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
)

const (
	// maxUnknown is how much of one object is held before anything shows that it is wanted.
	// A server stores none above a tenth of this.
	maxUnknown = 16 << 20
	// maxPadding bounds the blank lines that stand in for dropped text, to keep line numbers right.
	maxPadding = 1 << 20
)

var errUnsplittable = errors.New("too large to read in this layout; use oc get with -o yaml or -o json")

// sieve copies a file's text, less the documents and list items that are not wanted. A scanner
// for YAML or JSON tells it where those start and end and what kind they say they are. It holds
// only what it keeps and the part at hand, so an unwanted file of any size costs little.
type sieve struct {
	interest interest
	text     []byte
	yaml     *yamlScanner
	json     *jsonScanner // nil unless the text so far is JSON

	document part
	item     *part // nil outside a list's items
	keptItem bool  // of this document

	droppedLines int
	// sawKind and sawWanted are whether any part said its kind, and whether any said a wanted one.
	sawKind, sawWanted bool
	err                error
}

// part is a document or an item of a list.
type part struct {
	start int // in sieve.text
	kind  Kind
	fate  fate
	// beheaded means that its start was dropped, as it grew past maxUnknown.
	beheaded bool
}

type fate int

const (
	undecided fate = iota
	keep
	drop
)

// sift reads r to its end. After each chunk it asks mayHold whether the text kept may be that large.
func (s *sieve) sift(r *bufio.Reader, mayHold func(size int) error) error {
	for {
		chunk, err := r.Peek(r.Size())
		if errors.Is(err, io.EOF) {
			return s.finish(chunk)
		}
		if err != nil {
			return err
		}
		if end := bytes.LastIndexByte(chunk, '\n'); end >= 0 {
			chunk = chunk[:end+1]
		}
		s.scan(chunk)
		s.boundUnknown()
		if err := mayHold(s.decidedSize()); err != nil {
			return err
		}
		if _, err := r.Discard(len(chunk)); err != nil {
			return err
		}
	}
}

// finish takes the last chunk, which may be the only one.
func (s *sieve) finish(chunk []byte) error {
	s.scan(chunk)
	s.closeDocument()
	return s.err
}

func (s *sieve) scan(chunk []byte) {
	if s.yaml == nil {
		s.yaml, chunk = &yamlScanner{sieve: s}, bytes.TrimPrefix(chunk, []byte(byteOrderMark))
		if startsAsJSON(chunk) {
			s.json = &jsonScanner{sieve: s}
		}
	}
	if s.json != nil {
		chunk = s.json.scan(chunk)
	}
	if len(chunk) > 0 {
		s.json = nil // YAML's scanner is safe with any text
		s.yaml.scan(chunk)
	}
}

func (s *sieve) current() *part {
	if s.item != nil {
		return s.item
	}
	return &s.document
}

func (s *sieve) dropping() bool { return s.document.fate == drop || s.current().fate == drop }

func (s *sieve) write(text []byte) {
	if s.dropping() {
		s.droppedLines += bytes.Count(text, []byte("\n"))
	} else {
		s.text = append(s.text, text...)
	}
}

// noteKind takes the value of the part's kind field. Anything but a plain word decides nothing.
func (s *sieve) noteKind(value []byte) {
	p := s.current()
	if p.kind != "" || s.dropping() || len(value) == 0 || slices.ContainsFunc(value, func(c byte) bool { return !isLetter(c) && (c < '0' || c > '9') }) {
		return
	}
	p.kind, s.sawKind = Kind(value), true
	isDocument := s.item == nil
	switch {
	case isDocument && s.keptItem, p.kind == "List", isDocument && p.kind == template: // its contents decide
	case s.interest.wants(p.kind):
		p.fate, s.sawWanted = keep, true
	default:
		p.fate = drop
		s.truncate(p)
	}
}

func (s *sieve) openItem() {
	s.closeItem()
	s.item = &part{start: len(s.text)}
}

func (s *sieve) closeItem() {
	if s.item == nil {
		return
	}
	if s.item.kind == "" && s.document.fate == keep { // a typed list gives its items their kind
		s.item.fate = keep
	}
	s.keptItem = s.settle(s.item) || s.keptItem
	s.item = nil
}

func (s *sieve) closeDocument() {
	s.closeItem()
	if !s.keptItem {
		s.settle(&s.document)
	}
	s.document, s.keptItem = part{start: len(s.text)}, false
}

// settle keeps or drops a part that has ended, and says whether it was kept.
func (s *sieve) settle(p *part) bool {
	text := s.text[p.start:]
	wanted := p.fate == keep && !s.interest.isOthersPod(p.kind, text) || p.fate == undecided && s.interest.hasClue(text)
	switch {
	case !wanted:
		s.truncate(p)
	case p.beheaded:
		s.err = errUnsplittable
	default:
		s.text = slices.Insert(s.text, p.start, bytes.Repeat([]byte("\n"), min(s.droppedLines, maxPadding))...)
		s.droppedLines = 0
	}
	return wanted
}

func (s *sieve) truncate(p *part) {
	s.droppedLines += bytes.Count(s.text[p.start:], []byte("\n"))
	s.text = s.text[:p.start]
}

// boundUnknown decides about a part that has grown large without saying its kind.
func (s *sieve) boundUnknown() {
	p := s.current()
	switch {
	case len(s.text)-s.decidedSize() <= maxUnknown:
	case s.interest.hasClue(s.text[p.start:]):
		p.fate = keep
	default:
		p.beheaded = true
		s.truncate(p)
	}
}

// decidedSize is the size of the text, less a last part that may yet be dropped.
func (s *sieve) decidedSize() int {
	if p := s.current(); p.fate == undecided && (s.item != nil || !s.keptItem) {
		return p.start
	}
	return len(s.text)
}
