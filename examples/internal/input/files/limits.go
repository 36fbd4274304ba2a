package files

import (
	"errors"
	"fmt"
	"io"
)

const (
	// MaxSize bounds a file that is held in memory.
	MaxSize = 256 << 20

	// Archives may unpack to unpackRatio times the bytes read from disk, and run ahead of that by
	// unpackLead. Logs shrink some 10 to 50 times, and a bomb 1,000 times in each layer.
	unpackRatio, unpackLead = 200, 256 << 20
	// What is parsed costs far more than what is skipped, so it has a tighter bound.
	parseRatio, parseLead = 50, 16 << 20
)

var (
	errTooLarge = errors.New("larger than 256 MiB; select fewer objects")
	// ErrBomb means that an archive unpacks to far more than real data does.
	ErrBomb    = errors.New("refused as an archive bomb")
	errExpands = fmt.Errorf("%w: it unpacks to far more than real data does; if you trust it, unpack it and give the folder", ErrBomb)
)

// budget is how far unpacking and parsing have run ahead of the bytes read from disk. No credit
// is saved up for unpacking, so a bomb behind a large honest file is found as soon as any other.
type budget struct {
	unpackedAhead, parsedAhead int64
}

func (b *budget) notePacked(n int) {
	b.unpackedAhead = max(b.unpackedAhead-unpackRatio*int64(n), 0)
	b.parsedAhead = max(b.parsedAhead-parseRatio*int64(n), -MaxSize)
}

// Reserve fails if a file is too large to parse. Otherwise it counts it against what the files that follow may have.
func (w *Walker) Reserve(f File, size int) error {
	switch {
	case f.layers > 0 && w.budget.parsedAhead+int64(size) > parseLead:
		return errExpands
	case size > MaxSize:
		return errTooLarge
	case f.layers > 0:
		w.budget.parsedAhead += int64(size)
	}
	return nil
}

// packedReader counts the bytes that come from disk or standard input.
type packedReader struct {
	source io.Reader
	budget *budget
}

func (r *packedReader) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	r.budget.notePacked(n)
	return n, err
}

// packedReaderAt does the same for a zip.
type packedReaderAt struct {
	source io.ReaderAt
	budget *budget
}

func (r *packedReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.source.ReadAt(p, offset)
	r.budget.notePacked(n)
	return n, err
}

// unpackedReader counts the bytes that come out of a decompressor, and stops a bomb.
type unpackedReader struct {
	source io.Reader
	budget *budget
}

func (r *unpackedReader) Read(p []byte) (int, error) {
	if r.budget.unpackedAhead > unpackLead {
		return 0, errExpands
	}
	n, err := r.source.Read(p)
	r.budget.unpackedAhead += int64(n)
	return n, damaged(err)
}
