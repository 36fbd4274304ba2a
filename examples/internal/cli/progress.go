package cli

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/steadystate/steadystate/examples/internal/input/files"
)

// isTerminal takes a reader or a writer.
func isTerminal[S any](stream S) bool {
	file, ok := any(stream).(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

// showProgress keeps one line up to date from a second on. stop erases it.
func showProgress(terminal io.Writer, name string, progress *files.Progress) (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		width := 0
		for wait := time.Second; ; wait = time.Second / 4 {
			select {
			case <-time.After(wait):
				line := fmt.Sprintf("%s: reading file %d, %d MB so far", name, progress.Files.Load(), progress.Bytes.Load()/1e6)
				width = len(line) // the counts only grow
				_, _ = io.WriteString(terminal, "\r"+line)
			case <-stopping:
				if width > 0 {
					_, _ = fmt.Fprintf(terminal, "\r%*s\r", width, "")
				}
				return
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}
