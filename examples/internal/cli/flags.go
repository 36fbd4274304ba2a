package cli

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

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
