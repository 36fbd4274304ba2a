package samples

import (
	"fmt"
	"slices"

	samplesv1 "github.com/openshift/api/samples/v1"
)

// validate returns what is wrong with the configuration and the way out, or "".
func (m *machine) validate() string {
	known := []string{samplesv1.AMDArchitecture, samplesv1.ARMArchitecture, samplesv1.PPCArchitecture, samplesv1.S390Architecture, samplesv1.X86Architecture}
	for _, name := range sortedSet(m.in.Config.Spec.Architectures) {
		if !slices.Contains(known, name) {
			return fmt.Sprintf("the architecture %q is unknown: set spec.architectures to one of %q", name, known)
		}
	}
	if m.architectureChanged() {
		return fmt.Sprintf("the architectures cannot change from %q to %q while the samples exist: "+
			"change them back, or set managementState to Removed and then to Managed again",
			m.Status.Architectures, m.in.Config.Spec.Architectures)
	}
	return ""
}

// architectureChanged ignores order and the two names of x86_64. An empty list asks for no change.
func (m *machine) architectureChanged() bool {
	have, want := architectures(m.Status.Architectures), architectures(m.in.Config.Spec.Architectures)
	return m.exist && len(have) > 0 && len(want) > 0 && !slices.Equal(have, want)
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
