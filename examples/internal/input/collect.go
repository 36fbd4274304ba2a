package input

import (
	"bytes"
	"errors"
	"io"
	"path"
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
