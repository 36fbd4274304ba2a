// Package filter drops the text of unwanted objects from YAML or JSON without parsing it, so that
// the Secrets and Events of a large dump cost little time and no memory.
package filter

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/steadystate/steadystate/examples/internal/input/decode"
)

const (
	// maxUndecided is how much of one object is held before anything shows that it is wanted.
	// A server stores none above a tenth of this.
	maxUndecided = 16 << 20
	// maxPadding bounds the blank lines that stand in for dropped text, to keep line numbers right.
	maxPadding = 1 << 20
)

var errUnsplittable = errors.New("too large to read in this layout; use oc get with -o yaml or -o json")

// filter copies a file's text, less the documents and list items that are not wanted. A scanner
// for YAML or JSON tells it where those start and end and what kind they say they are. It holds
// only what it keeps and the part at hand, so an unwanted file of any size costs little.
type filter struct {
	selector Selector
	text     []byte
	yaml     *yamlScanner
	json     *jsonScanner // nil unless the text so far is JSON

	document part
	item     *part // nil outside a list's items
	keptItem bool  // of this document

	droppedLines       int
	sawKind, sawWanted bool
	err                error
}

// part is a document or an item of a list.
type part struct {
	start    int // in filter.text
	kind     decode.Kind
	decision decision
	// startDropped means that its start was dropped, as it grew past maxUndecided.
	startDropped bool
}

type decision int

const (
	undecided decision = iota
	keep
	drop
)

// Result is what a file has of the wanted objects.
type Result struct {
	// Text is the file without the unwanted objects. Blank lines keep the line numbers right.
	Text []byte
	// SawKind is whether any object said its kind, and SawWanted whether any said a wanted one.
	SawKind, SawWanted bool
}

// Filter reads r to its end, and writes the result's text over buffer. After each chunk it asks checkSize
// whether the text may be that large. With an error, the result is what was seen until then.
func (sel Selector) Filter(r *bufio.Reader, buffer []byte, checkSize func(size int) error) (Result, error) {
	f := &filter{selector: sel, text: buffer[:0]}
	err := f.read(r, checkSize)
	return Result{Text: f.text, SawKind: f.sawKind, SawWanted: f.sawWanted}, err
}

func (f *filter) read(r *bufio.Reader, checkSize func(size int) error) error {
	for {
		chunk, err := r.Peek(r.Size())
		if errors.Is(err, io.EOF) {
			f.scan(chunk)
			f.closeDocument()
			return f.err
		}
		if err != nil {
			return err
		}
		if end := bytes.LastIndexByte(chunk, '\n'); end >= 0 {
			chunk = chunk[:end+1]
		}
		f.scan(chunk)
		f.limitUndecided()
		if err := checkSize(f.decidedSize()); err != nil {
			return err
		}
		if _, err := r.Discard(len(chunk)); err != nil {
			return err
		}
	}
}

func (f *filter) scan(chunk []byte) {
	if f.yaml == nil {
		f.yaml = &yamlScanner{filter: f}
		if decode.StartsAsJSON(chunk) {
			f.json = &jsonScanner{filter: f}
		}
	}
	if f.json != nil {
		chunk = f.json.scan(chunk)
	}
	if len(chunk) > 0 {
		f.json = nil // YAML's scanner is safe with any text
		f.yaml.scan(chunk)
	}
}

func (f *filter) current() *part {
	if f.item != nil {
		return f.item
	}
	return &f.document
}

func (f *filter) dropping() bool { return f.document.decision == drop || f.current().decision == drop }

func (f *filter) write(text []byte) {
	if f.dropping() {
		f.droppedLines += bytes.Count(text, []byte("\n"))
	} else {
		f.text = append(f.text, text...)
	}
}

// noteKind takes the value of the part's kind field. Anything but a plain word decides nothing.
func (f *filter) noteKind(value []byte) {
	p := f.current()
	if p.kind != "" || f.dropping() || !isWord(value) {
		return
	}
	p.kind, f.sawKind = decode.Kind(value), true
	isDocument := f.item == nil
	switch {
	case isDocument && f.keptItem, p.kind == "List", isDocument && p.kind == decode.Template: // its contents decide
	case f.selector.wants(p.kind):
		p.decision, f.sawWanted = keep, true
	default:
		p.decision = drop
		f.truncate(p)
	}
}

func (f *filter) openItem() {
	f.closeItem()
	f.item = &part{start: len(f.text)}
}

func (f *filter) closeItem() {
	if f.item == nil {
		return
	}
	if f.item.kind == "" && f.document.decision == keep { // a typed list gives its items their kind
		f.item.decision = keep
	}
	f.keptItem = f.decide(f.item) || f.keptItem
	f.item = nil
}

func (f *filter) closeDocument() {
	f.closeItem()
	if !f.keptItem {
		f.decide(&f.document)
	}
	f.document, f.keptItem = part{start: len(f.text)}, false
}

// decide keeps or drops a part that has ended, and says whether it was kept.
func (f *filter) decide(p *part) bool {
	text := f.text[p.start:]
	wanted := p.decision == keep && !f.selector.isOthersPod(p.kind, text)
	if p.decision == undecided {
		wanted = f.selector.HasKeyword(text)
	}
	switch {
	case !wanted:
		f.truncate(p)
	case p.startDropped:
		f.err = errUnsplittable
	default:
		f.text = slices.Insert(f.text, p.start, bytes.Repeat([]byte("\n"), min(f.droppedLines, maxPadding))...)
		f.droppedLines = 0
	}
	return wanted
}

func (f *filter) truncate(p *part) {
	f.droppedLines += bytes.Count(f.text[p.start:], []byte("\n"))
	f.text = f.text[:p.start]
}

// limitUndecided decides about a part that has grown large without saying its kind.
func (f *filter) limitUndecided() {
	p := f.current()
	switch {
	case len(f.text)-f.decidedSize() <= maxUndecided:
	case f.selector.HasKeyword(f.text[p.start:]):
		p.decision = keep
	default:
		p.startDropped = true
		f.truncate(p)
	}
}

// decidedSize is the size of the text, less a last part that may yet be dropped.
func (f *filter) decidedSize() int {
	if p := f.current(); p.decision == undecided && (f.item != nil || !f.keptItem) {
		return p.start
	}
	return len(f.text)
}
