package files

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
)

// maxLayers allows a .tar.gz in a .tar.gz in a .zip, and one more.
const maxLayers = 6

// ErrDamaged means that an archive could be read only in part.
var ErrDamaged = errors.New("the archive is cut off or damaged")

// format is what a file's first bytes say that it is.
type format string

const (
	plain       format = ""
	gzipFormat  format = "gzip"
	bzip2Format format = "bzip2"
	tarFormat   format = "tar"
	zipFormat   format = "zip"
	xzFormat    format = "xz"
	zstdFormat  format = "zstd"
	sevenZip    format = "7z"
	rarFormat   format = "rar"
)

const sniffed = 512

var signatures = []struct {
	format format
	offset int
	magic  string
}{
	{gzipFormat, 0, "\x1f\x8b"}, {bzip2Format, 4, "1AY&SY"}, {tarFormat, 257, "ustar\x00"}, {tarFormat, 257, "ustar  \x00"},
	{zipFormat, 0, "PK\x03\x04"}, {zipFormat, 0, "PK\x05\x06"},
	{xzFormat, 0, "\xfd7zXZ\x00"}, {zstdFormat, 0, "\x28\xb5\x2f\xfd"}, {sevenZip, 0, "7z\xbc\xaf"}, {rarFormat, 0, "Rar!\x1a"},
}

func sniff(head []byte) format {
	for _, s := range signatures {
		if len(head) > s.offset && bytes.HasPrefix(head[s.offset:], []byte(s.magic)) {
			return s.format
		}
	}
	return plain
}

// readContent takes off one layer of packing, if there is one.
func (w *Walker) readContent(f File, r io.Reader) error {
	head := make([]byte, sniffed)
	n, err := io.ReadFull(r, head)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	content, packing := io.MultiReader(bytes.NewReader(head[:n]), r), sniff(head[:n])
	switch {
	case packing == plain && path.Base(f.Inner) == timestampFile:
		return w.Dump.readTimestamps(content)
	case packing == plain:
		return w.Read(f, content)
	}
	if f.layers++; f.layers > maxLayers {
		return fmt.Errorf("%w: it is packed more than %d times over", ErrBomb, maxLayers)
	}
	w.Dump.noteArchive(f.Path)
	switch packing {
	case gzipFormat:
		unpacked, err := gzip.NewReader(bufio.NewReaderSize(content, 64<<10))
		if err != nil {
			return damaged(err)
		}
		return w.readContent(f, &unpackedReader{unpacked, &w.budget})
	case bzip2Format:
		return w.readContent(f, &unpackedReader{bzip2.NewReader(content), &w.budget})
	case tarFormat:
		return w.readTar(f, content)
	case zipFormat:
		return w.readZip(f, r, content)
	default:
		return fmt.Errorf("packed with %s, which cannot be read; unpack it and give the folder", packing)
	}
}

func (f File) member(name string) File {
	name = strings.TrimPrefix(path.Clean("/"+strings.ReplaceAll(name, `\`, "/")), "/")
	return File{Path: f.Path + "/" + name, Inner: path.Join(f.Inner, name, "."), layers: f.layers}
}

func (w *Walker) readTar(f File, r io.Reader) error {
	r = bufio.NewReaderSize(r, 64<<10)
	archive := tar.NewReader(r)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return drain(r)
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) { // no name is ever used as a path
			return damaged(err)
		}
		member := f.member(header.Name)
		if header.Typeflag != tar.TypeReg || isSparse(header) || !w.shouldOpen(member) {
			continue
		}
		if err := w.skipOnError(member, w.readContent(member, &memberReader{archive})); err != nil {
			return err
		}
	}
}

// drain reads to the end, where gzip keeps its checksum. Padding after that does no harm.
func drain(r io.Reader) error {
	if _, err := io.Copy(io.Discard, r); err != nil && !errors.Is(err, gzip.ErrHeader) {
		return damaged(err)
	}
	return nil
}

// isSparse finds a member with holes. Those read as any number of zeros, and text has none.
func isSparse(header *tar.Header) bool {
	for key := range header.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") {
			return true
		}
	}
	return false
}

func (w *Walker) readZip(f File, source, content io.Reader) error {
	at, size, err := randomAccess(source, content)
	if err != nil {
		return err
	}
	if outermost, ok := source.(*packedReader); ok {
		at = &packedReaderAt{at, outermost.budget}
	}
	archive, err := zip.NewReader(at, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return damaged(err)
	}
	room := uint64(max(size, 0))
	for _, entry := range archive.File {
		if entry.CompressedSize64 > room {
			return fmt.Errorf("%w: its members overlap", ErrBomb)
		}
		room -= entry.CompressedSize64
		member := f.member(entry.Name)
		if !entry.Mode().IsRegular() || !w.shouldOpen(member) {
			continue
		}
		if err := w.skipOnError(member, w.readZipMember(member, entry)); err != nil {
			return err
		}
	}
	return nil
}

func (w *Walker) readZipMember(f File, entry *zip.File) error {
	const encrypted = 1
	if entry.Flags&encrypted != 0 {
		return errors.New("it has a password; unpack the archive and give the folder")
	}
	r, err := entry.Open()
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }()
	return w.readContent(f, &unpackedReader{r, &w.budget})
}

// randomAccess is for a zip, whose index is at its end. One that is not a file on disk is held in memory.
func randomAccess(source, content io.Reader) (io.ReaderAt, int64, error) {
	if outermost, ok := source.(*packedReader); ok {
		if file, ok := outermost.source.(*os.File); ok {
			if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
				return file, info.Size(), nil
			}
		}
	}
	data, err := io.ReadAll(io.LimitReader(content, MaxSize+1))
	if len(data) > MaxSize {
		return nil, 0, errors.New("a zip of over 256 MiB must be a file of its own, not piped or in another archive")
	}
	return bytes.NewReader(data), int64(len(data)), err
}

// memberReader tells a member that was cut off from one that is short.
type memberReader struct{ archive *tar.Reader }

func (r *memberReader) Read(p []byte) (int, error) {
	n, err := r.archive.Read(p)
	return n, damaged(err)
}

// damaged words an error from unpacking. It leaves nil and the end of the data as they are.
func damaged(err error) error {
	switch {
	case err == nil, errors.Is(err, io.EOF), errors.Is(err, ErrBomb), errors.Is(err, ErrDamaged):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%w; fetch it again", ErrDamaged)
	}
	return fmt.Errorf("%w (%w); fetch it again", ErrDamaged, err)
}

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
