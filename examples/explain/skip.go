package main

import (
	"fmt"
	"slices"
	"strings"

	imagev1 "github.com/openshift/api/image/v1"

	"github.com/steadystate/steadystate/internal/text"
)

// resolveSkips accepts namespace/stream:tag, as explain prints it. A skip list has no namespaces,
// so it checks the namespace here and takes it off.
func resolveSkips(entries []string, streams []imagev1.ImageStream) (skips, warnings []string) {
	for _, entry := range entries {
		namespace, rest, qualified := strings.Cut(entry, "/")
		if !qualified {
			skips = append(skips, entry)
			continue
		}
		name, _, _ := strings.Cut(rest, ":")
		var holders []string
		for i := range streams {
			if streams[i].Name == name {
				holders = append(holders, streams[i].Namespace)
			}
		}
		if !slices.Contains(holders, namespace) {
			warnings = append(warnings, unusedSkip(entry))
			continue
		}
		skips = append(skips, rest)
		if len(holders) > 1 {
			warnings = append(warnings, fmt.Sprintf("the skip entry %q applies to the streams of that name in %s; choose one with --namespace", entry, text.List(holders, 3)))
		}
	}
	return skips, warnings
}

func unusedSkip(entry string) string {
	return fmt.Sprintf("the skip entry %q matches nothing, so it has no effect; check its spelling", entry)
}
