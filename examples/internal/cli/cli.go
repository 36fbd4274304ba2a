// Package cli holds what the example commands share: flags, exit statuses and safe output.
package cli

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/steadystate/steadystate/examples/internal/input"
	"github.com/steadystate/steadystate/examples/internal/input/files"
	"github.com/steadystate/steadystate/internal/text"
)

// The exit statuses.
const (
	OK       = 0
	Findings = 1
	BadInput = 2
)

// Command is one run of a command.
type Command struct {
	Name, Usage    string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Workloads, if set, are the only ones whose pods are needed.
	Workloads []string
}

// Read reads the paths and prints the warnings.
func (c Command) Read(paths []string, kinds ...input.Kind) (*input.Set, error) {
	set, err := input.Reader{Stdin: c.Stdin, Workloads: c.Workloads}.Read(paths, kinds...)
	if err != nil {
		return nil, err
	}
	c.warnOf(set)
	return set, nil
}

// ReadHistory reads the paths as recordings of oc get -w, and prints the warnings.
func (c Command) ReadHistory(paths []string) (*input.History, error) {
	history, err := input.Reader{Stdin: c.Stdin}.ReadHistory(paths)
	if err != nil {
		return nil, err
	}
	c.warnOf(history.Set)
	return history, nil
}

func (c Command) warnOf(set *input.Set) {
	for _, warning := range set.Warnings {
		c.Warn(warning)
	}
	if set.Empty() && set.PassedOver() != "" {
		c.Warn("passed over, as not YAML or JSON objects by name or content: " + set.PassedOver() + "; name a file to read it anyway")
	}
}

// OnTerminal is whether the output goes to a terminal.
func (c Command) OnTerminal() bool {
	file, isFile := c.Stdout.(*os.File)
	if !isFile {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

// Warn prints a warning on standard error.
func (c Command) Warn(message string) { c.complain("warning: " + message) }

// Fail prints err and returns the exit status for it.
func (c Command) Fail(err error) int {
	if errors.Is(err, flag.ErrHelp) {
		return OK
	}
	c.complain(err.Error())
	return BadInput
}

func (c Command) complain(message string) {
	_, _ = fmt.Fprintf(c.Stderr, "%s: %s\n", c.Name, text.Cut(text.Line(message), 2000))
}

// Incomplete is the line that goes before an answer if files were unread, and empty otherwise.
func Incomplete(unread []string) string {
	if len(unread) == 0 {
		return ""
	}
	return "The input is incomplete, so a fault may be missing below. Could not read:\n  " + text.Line(text.List(unread, 3)) + "\n\n"
}

// NothingIn is the error for input that holds none of what the command needs.
func NothingIn(paths []string, what string) error {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = files.Name(path)
	}
	return fmt.Errorf("%s: no %s found", text.List(names, 5), what)
}

// Parse reads the flags, which may stand before or after the paths, and returns the paths.
// As with oc, -o is also --output, --namespace is also -n, and -ojson is -o json.
func (c Command) Parse(flags *flag.FlagSet, args []string) ([]string, error) {
	flags.SetOutput(io.Discard)
	addSpellings(flags)
	args = detachValues(flags, args)
	var paths []string
	for len(args) > 0 {
		err := flags.Parse(args)
		if errors.Is(err, flag.ErrHelp) {
			_, _ = io.WriteString(c.Stdout, c.Usage+"\n")
			flags.SetOutput(c.Stdout)
			flags.PrintDefaults()
		}
		if err != nil {
			return nil, fmt.Errorf("%w; see --help", err)
		}
		rest := flags.Args()
		if used := len(args) - len(rest); len(rest) == 0 || used > 0 && args[used-1] == "--" {
			paths = append(paths, rest...)
			break
		}
		paths, args = append(paths, rest[0]), rest[1:]
	}
	if len(paths) == 0 {
		return nil, errors.New("give a file, a folder, or - for standard input; see --help")
	}
	return paths, nil
}

func addSpellings(flags *flag.FlagSet) {
	if flags.Lookup("namespace") == nil {
		flags.String("namespace", "", "ignored, as oc ignores a `namespace` for objects that have none")
	}
	alias := func(name, original string) {
		if f := flags.Lookup(original); f != nil && flags.Lookup(name) == nil {
			placeholder, _ := flag.UnquoteUsage(f)
			flags.Var(f.Value, name, fmt.Sprintf("the same as -%s `%s`", original, placeholder))
		}
	}
	alias("output", "o")
	alias("n", "namespace")
}

// detachValues turns -ojson into -o=json. It leaves alone flags that exist, such as -now, and their values.
func detachValues(flags *flag.FlagSet, args []string) []string {
	args = slices.Clone(args)
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		name, _, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		if !strings.HasPrefix(args[i], "-") || name == "" {
			continue
		}
		switch f := flags.Lookup(name); {
		case f != nil && !hasValue && !isSwitch(f):
			i++
		case f == nil && flags.Lookup(args[i][1:2]) != nil:
			args[i] = args[i][:2] + "=" + args[i][2:]
		}
	}
	return args
}

func isSwitch(f *flag.Flag) bool {
	value, ok := f.Value.(interface{ IsBoolFlag() bool })
	return ok && value.IsBoolFlag()
}

// TimeFlag defines --now.
func TimeFlag(flags *flag.FlagSet, now *time.Time, usage string) {
	flags.Func("now", usage, func(value string) (err error) {
		if *now, err = time.Parse(time.RFC3339, value); err != nil || now.IsZero() {
			return errors.New("use RFC 3339, such as 2030-01-02T15:04:05Z")
		}
		return nil
	})
}

// ListFlag defines a flag that takes names with commas between them, and may be repeated.
func ListFlag(flags *flag.FlagSet, list *[]string, name, usage string) {
	flags.Func(name, usage, func(value string) error {
		for item := range strings.SplitSeq(value, ",") {
			if item = strings.TrimSpace(item); item != "" {
				*list = append(*list, item)
			}
		}
		return nil
	})
}
