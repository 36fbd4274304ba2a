package input

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/steadystate/steadystate/examples/internal/input/decode"
	"github.com/steadystate/steadystate/examples/internal/input/files"
	"github.com/steadystate/steadystate/examples/internal/input/filter"
)

const (
	// smallFile is the size below which a file with anything wanted is parsed as it was written, so
	// that an anchor in an unwanted object still works.
	smallFile = 256 << 10
	// binaryProbe is how far into a file a zero byte shows that it is not text.
	binaryProbe = 512
)

// collector takes each file that the walker finds through the filter and the decoder.
type collector struct {
	walker    *files.Walker
	selector  filter.Selector
	wanted    []Kind
	recording bool

	// The buffers are reused, so that a file costs little memory of its own.
	raw, utf8 *bufio.Reader
	filtered  []byte

	records              []decode.Record
	recorded, unread     []string
	warnings, passedOver notes
}

func newCollector(r Reader, wanted []Kind, recording bool) *collector {
	c := &collector{
		selector: filter.NewSelector(wanted, r.Workloads), wanted: wanted, recording: recording,
		raw: bufio.NewReaderSize(nil, 64<<10), utf8: bufio.NewReaderSize(nil, smallFile),
	}
	c.walker = &files.Walker{
		Stdin: r.Stdin, Progress: cmp.Or(r.Progress, &files.Progress{}),
		Read: c.readFile, Failed: c.skipFile, Ignored: c.passOver,
	}
	return c
}

// readFile adds all of a file's objects or, if it has a fault, none.
func (c *collector) readFile(f files.File, r io.Reader) error {
	c.raw.Reset(r)
	c.utf8.Reset(transform.NewReader(c.raw, unicode.BOMOverride(transform.Nop)))
	head, err := c.utf8.Peek(smallFile)
	small := errors.Is(err, io.EOF)
	binary := bytes.IndexByte(head[:min(len(head), binaryProbe)], 0) >= 0
	switch {
	case err != nil && !small:
		return err
	case binary && (f.Named() || c.selector.MatchesPath(f.Inner) || hasExtension(f, ".yaml", ".yml", ".json", ".jsonl")):
		return decode.ErrNotText
	case f.Named() && small: // parsed in any case, to say what it is if it is nothing of use
		return c.decode(f, head)
	case f.Named():
		if err := decode.CheckOutputFormat(head); err != nil {
			return err
		}
	}
	return c.readFiltered(f, head, small)
}

// readFiltered parses a file only if something in it may be wanted. head is its start, or all of a small one.
func (c *collector) readFiltered(f files.File, head []byte, small bool) error {
	kept, err := c.selector.Filter(c.utf8, c.filtered, func(size int) error { return c.walker.CheckSize(f, size) })
	c.filtered = kept.Text
	if err != nil {
		return c.markLoss(kept, err)
	}
	// A clusteroperators.yaml in which no kind can be seen is empty or broken, and that matters.
	// So does a file that holds an error from oc. A .txt may be notes that only speak of such things.
	mayBeNotes := hasExtension(f, ".txt")
	suspect := small && !kept.SawKind && (c.selector.MatchesPath(f.Inner) || !mayBeNotes && decode.IsClientError(head))
	switch {
	case len(kept.Text) == 0 && !suspect:
		if !kept.SawKind && !f.Named() {
			c.passOver(f)
		}
		return nil
	case small:
		err = c.decode(f, head)
	default:
		err = c.decode(f, kept.Text)
	}
	if err != nil && mayBeNotes && !kept.SawWanted && !errors.Is(err, files.ErrBomb) {
		c.passOver(f)
		return nil
	}
	return c.markLoss(kept, err)
}

func (c *collector) decode(f files.File, data []byte) error {
	if err := c.walker.Reserve(f, len(data)); err != nil {
		return err
	}
	records, warnings, err := decode.File(data, decode.Options{Path: f.Path, Named: f.Named(), Recording: c.recording, Kinds: c.wanted})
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

func (c *collector) markLoss(kept filter.Result, err error) error {
	if err != nil && (kept.SawWanted || c.selector.HasKeyword(kept.Text)) {
		return lossError{err}
	}
	return err
}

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
	if errors.As(err, new(lossError)) || c.selector.MatchesPath(f.Inner) || damaged && gaveObjects {
		c.unread = append(c.unread, f.Path)
	}
}

func (c *collector) passOver(f files.File) { c.passedOver.add(f.Inner) }

func (c *collector) warn(f files.File, message string) { c.warnings.add(f.Path + ": " + message) }

func hasExtension(f files.File, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(path.Ext(f.Inner)))
}
