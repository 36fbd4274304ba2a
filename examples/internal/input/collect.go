package input

import (
	"bytes"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/steadystate/steadystate/examples/internal/input/decode"
	"github.com/steadystate/steadystate/examples/internal/input/files"
)

// collector decodes each file that the walker finds, if it may hold wanted objects.
type collector struct {
	walker    *files.Walker
	selector  selector
	recording bool
	// text is the file at hand. Its memory is used again for the next.
	text bytes.Buffer

	records              []decode.Record
	recorded, unread     []string
	warnings, passedOver notes
}

func newCollector(r Reader, wanted []Kind, recording bool) *collector {
	c := &collector{selector: selector{wanted, r.Workloads}, recording: recording}
	c.walker = &files.Walker{Stdin: r.Stdin, Read: c.readFile, Failed: c.skipFile, Ignored: c.passOver}
	return c
}

// readFile adds all of a file's objects or, if it has a fault, none.
func (c *collector) readFile(f files.File, r io.Reader) error {
	c.text.Reset()
	_, err := c.text.ReadFrom(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), files.MaxSize+1))
	text := c.text.Bytes()
	wanted := f.Named() || c.selector.mayWant(text)
	saysAKind := bytes.Contains(text, []byte("kind"))
	mayBeNotes := strings.EqualFold(path.Ext(f.Inner), ".txt") // they may only speak of objects and errors
	holdsAnError := decode.IsClientError(text) || bytes.IndexByte(text, 0) >= 0
	// A clusteroperators.yaml in which no kind can be seen is empty or broken, and that matters.
	broken := !saysAKind && c.selector.matchesPath(f.Inner)
	parse := wanted || broken || holdsAnError || len(text) > files.MaxSize // the last is refused, since its end is unknown
	if err == nil && parse {
		err = c.decode(f, text)
	}
	switch {
	case err == nil && !parse && !saysAKind, err != nil && mayBeNotes && !saysAKind && !errors.Is(err, files.ErrBomb):
		c.passOver(f)
		return nil
	case err != nil && wanted:
		return lossError{err}
	}
	return err
}

func (c *collector) decode(f files.File, data []byte) error {
	if err := c.walker.Reserve(f, len(data)); err != nil {
		return err
	}
	records, warnings, err := decode.File(data, decode.Options{Path: f.Path, Named: f.Named(), Recording: c.recording, Kinds: c.selector.kinds})
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		c.warn(f, warning)
	}
	for key := range decode.Changing(records) {
		if key.Kind == ClusterOperator {
			c.recorded = append(c.recorded, key.Name)
		}
	}
	c.records = append(c.records, records...)
	return nil
}

// lossError is the failure of a file in which something wanted was seen.
type lossError struct{ error }

func (e lossError) Unwrap() error { return e.error }

// skipFile warns of a file that failed. The file also counts as unread if it shows that it has wanted
// objects: by its text, by its name or, for a damaged archive, by those before the damage. An archive
// that cannot be opened shows nothing, and often lies beside the folder that it was unpacked to.
func (c *collector) skipFile(f files.File, err error) {
	damaged := errors.Is(err, files.ErrDamaged)
	if damaged {
		c.warn(f, "read only in part: "+err.Error())
	} else {
		c.warn(f, "skipped: "+withoutPath(err).Error())
	}
	gaveObjects := len(c.records) > 0 && strings.HasPrefix(c.records[len(c.records)-1].Path, f.Path+"/")
	lostTheRest := damaged && gaveObjects
	if errors.As(err, new(lossError)) || c.selector.matchesPath(f.Inner) || lostTheRest {
		c.unread = append(c.unread, f.Path)
	}
}

func (c *collector) passOver(f files.File) { c.passedOver.add(f.Inner) }

func (c *collector) warn(f files.File, message string) { c.warnings.add(f.Path + ": " + message) }

// selector tells from a file's name and text whether it is worth parsing. Most of a must-gather is not.
type selector struct {
	kinds []Kind
	// workloads, if set, are the only ones whose pods are wanted.
	workloads []string
}

// mayWant goes by the kinds that YAML gives at its margin, as in a must-gather, or else by the words of the text.
func (sel selector) mayWant(text []byte) bool {
	mentions := func(name string) bool { return bytes.Contains(text, []byte(name)) }
	othersPods := len(sel.workloads) > 0 && !slices.ContainsFunc(sel.workloads, mentions) && mentions("ownerReferences")
	wanted := func(name string) bool {
		kind := Kind(strings.TrimSuffix(name, "List"))
		if kind == Pod && othersPods {
			return false
		}
		holdsAnything := kind == "" || kind == decode.Template
		return holdsAnything || slices.ContainsFunc(sel.kinds, func(k Kind) bool { return k.Resembles(string(kind)) })
	}

	var said []string
	documents := 0
	for line := range bytes.Lines(text) {
		if kind, found := bytes.CutPrefix(line, []byte("kind:")); found {
			said = append(said, strings.Trim(string(kind), " \"'\r\n"))
		}
		startsAnother := len(said) > 0 && bytes.HasPrefix(line, []byte("---"))
		if startsAnother || bytes.HasPrefix(line, []byte("metadata:")) {
			documents++
		}
	}
	allSaid := len(said) > 0 && documents <= len(said)
	if allSaid && !slices.ContainsFunc(said, wanted) {
		return false
	}
	return sel.hasKeyword(text)
}

// hasKeyword reports whether the text may hold a wanted object, going by its words alone.
func (sel selector) hasKeyword(text []byte) bool {
	return bytes.Contains(text, []byte("metadata")) && slices.ContainsFunc(sel.kinds, func(kind Kind) bool {
		return slices.ContainsFunc(kind.Keywords(), func(word string) bool { return bytes.Contains(text, []byte(word)) })
	})
}

// matchesPath reports whether a file or its folder is named for a wanted kind, as in clusteroperators/dns.yaml.
func (sel selector) matchesPath(inner string) bool {
	stem, _, _ := strings.Cut(path.Base(inner), ".")
	return slices.ContainsFunc(sel.kinds, func(kind Kind) bool {
		namedFor := func(name string) bool { return strings.EqualFold(strings.TrimSuffix(name, "s"), string(kind)) }
		inPath := namedFor(stem) || namedFor(path.Base(path.Dir(inner)))
		return inPath && kind != SamplesConfig // much is named config
	})
}
