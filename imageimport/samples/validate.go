package samples

import (
	"cmp"
	"fmt"
	"slices"

	samplesv1 "github.com/openshift/api/samples/v1"
)

// validate returns what is wrong with the configuration and the way out, or "".
func (f facts) validate() string {
	known := []string{samplesv1.AMDArchitecture, samplesv1.ARMArchitecture, samplesv1.PPCArchitecture, samplesv1.S390Architecture, samplesv1.X86Architecture}
	for _, name := range sortedSet(f.Config.Spec.Architectures) {
		if !slices.Contains(known, name) {
			return fmt.Sprintf("the architecture %q is unknown: set spec.architectures to one of %q", name, known)
		}
	}
	if f.architectureChanged() {
		return fmt.Sprintf("the architectures cannot change from %q to %q while the samples exist: "+
			"change them back, or set managementState to Removed and then to Managed again",
			f.written.Architectures, f.Config.Spec.Architectures)
	}
	if f.ConfigErr != nil {
		return cmp.Or(f.ConfigErr.Error(), "the samples operator refuses the configuration")
	}
	return ""
}

// architectureChanged ignores order and the two names of x86_64. An empty list asks for no change.
func (f facts) architectureChanged() bool {
	have, want := architectures(f.written.Architectures), architectures(f.Config.Spec.Architectures)
	return f.exist && len(have) > 0 && len(want) > 0 && !slices.Equal(have, want)
}

func architectures(names []string) []string {
	names = slices.Clone(names)
	for i := range names {
		if names[i] == samplesv1.AMDArchitecture {
			names[i] = samplesv1.X86Architecture
		}
	}
	return sortedSet(names)
}
