package files

import (
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// timestampFile is a must-gather's log of when it ran.
const timestampFile = "timestamp"

var insightsName = regexp.MustCompile(`^insights-(\d{4}-\d\d-\d\d-\d{6})`)

// Dump is what the files' names and places say of a must-gather or an Insights archive.
type Dump struct {
	Seen bool
	// Taken is zero if no file says when it was.
	Taken time.Time
}

func (d *Dump) noteFile(path string) {
	if d.Seen {
		return
	}
	path = "/" + filepath.ToSlash(path)
	d.Seen = strings.Contains(path, "/cluster-scoped-resources/") || strings.Contains(path, "/config/clusteroperator/")
}

func (d *Dump) noteArchive(path string) {
	if match := insightsName.FindStringSubmatch(filepath.Base(path)); match != nil {
		d.noteTime("2006-01-02-150405", match[1])
	}
}

func (d *Dump) readTimestamps(r io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(r, 256<<10))
	for line := range strings.Lines(string(data)) {
		if fields := strings.Fields(line); len(fields) >= 3 {
			d.noteTime("2006-01-02 15:04:05 -0700", strings.Join(fields[:3], " "))
		}
	}
	return err
}

func (d *Dump) noteTime(layout, value string) {
	if t, err := time.Parse(layout, value); err == nil && t.After(d.Taken) {
		d.Seen, d.Taken = true, t
	}
}
