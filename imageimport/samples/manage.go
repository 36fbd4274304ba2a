package samples

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	imagev1 "github.com/openshift/api/image/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	samplesv1 "github.com/openshift/api/samples/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/imageimport"
)

// manage is the decision for samples that are Managed.
func (f snapshot) manage() decision {
	s := f.withOutdated(f.checkImports())
	if f.CredentialsMissing {
		s = s.with(conditions.Finding{
			Effect: conditions.Degraded, Reason: ReasonImagePullCredentialsNeeded, Since: f.credentialsMissingSince(),
			Message: "the samples' registry needs credentials: add them to the pull secret openshift-config/pull-secret, " +
				"set samplesRegistry to a mirror, or set managementState to Removed",
		})
	}

	s.invalid = f.validate()
	if s.invalid != "" {
		return s.blocked(conditions.Finding{Effect: conditions.Terminal, Reason: ReasonInvalidConfiguration, Message: "the configuration is invalid: " + s.invalid})
	}

	s.due = f.due()
	if f.ContentErr != nil {
		s.due = cmp.Or(s.due, whatDiffers)
		s.workError = "the samples' content could not be read: " + f.ContentErr.Error()
		return s.blocked( // not Terminal, since the next read may work
			conditions.Finding{Effect: conditions.Degraded, Reason: ReasonUnreadableContent, Message: s.workError},
			conditions.Finding{Effect: conditions.Unfinished, Reason: ReasonUnreadableContent, Message: s.workError})
	}

	s.work = f.writeWork(s.due)
	if s.due != nothing {
		s = s.with(writing("", "writing the samples"))
	}
	return s
}

// blocked adds a fault that keeps any sample from being written, in place of what was waited for.
func (s decision) blocked(findings ...conditions.Finding) decision {
	s.pending = nil
	return s.withoutProgress().with(findings...)
}

// credentialsMissingSince is known only to a look from outside, which takes the Config's word for it.
// To the operator its own earlier condition proves nothing: the fault may have ended while it was stopped.
func (f snapshot) credentialsMissingSince() time.Time {
	if !f.observed {
		return time.Time{}
	}
	return f.stored(samplesv1.ImportCredentialsExist).LastTransitionTime.UTC()
}

// checkImports reports on the streams of the inventory, and on any others that are wanted.
func (f snapshot) checkImports() decision {
	s := decision{state: operatorv1.Managed, imports: f.Imports}
	s.imports.Wanted = f.wantedStreams()
	s.imports.Skip = slices.Concat(f.Imports.Skip, slices.DeleteFunc(slices.Clone(f.streams.skipped), func(name string) bool {
		return strings.ContainsAny(name, ":/") // the Config skips whole streams only, by their bare names
	}))
	if s.imports.Skip == nil {
		s.imports.Skip = []string{} // the Config has a skip list, which remedies should name
	}
	wanted := map[string]bool{}
	for _, stream := range s.imports.Wanted {
		wanted[stream.Name] = true
	}
	for _, stream := range f.Streams {
		if wanted[stream.Name] {
			s.streams = append(s.streams, stream)
		}
	}
	s.report = s.imports.Report(s.streams)
	for _, tag := range s.imports.Tags(s.streams) {
		if s.imports.Awaits(tag) {
			s.pending = append(s.pending, tag.Stream)
		}
		if tag.Failing() && tag.AliasOf == "" {
			s.failures = append(s.failures, tag)
		}
	}
	return s
}

// wantedStreams wants each sample as it is. Its version annotation shows whether it is this release's.
func (f snapshot) wantedStreams() []imagev1.ImageStream {
	wanted := append([]imagev1.ImageStream{}, f.Imports.Wanted...)
	given := map[string]bool{}
	for _, stream := range wanted {
		given[stream.Name] = true
	}
	for _, stream := range f.Streams {
		if contains(f.streams.shipped, stream.Name) && !given[stream.Name] {
			wanted = append(wanted, stream)
		}
	}
	for _, name := range f.streams.shipped {
		if f.streams.live[name] == nil && !given[name] {
			wanted = append(wanted, imagev1.ImageStream{ObjectMeta: metav1.ObjectMeta{Name: name}})
		}
	}
	return wanted
}

// bareNames takes the samples' namespace off names that were copied from a message.
func bareNames(names []string) []string {
	bare := slices.Clone(names)
	for i, name := range bare {
		bare[i] = strings.TrimPrefix(name, "openshift/")
	}
	return bare
}

// withOutdated adds the samples that are not this release's yet. The imports' report already has the streams that are absent.
func (f snapshot) withOutdated(s decision) decision {
	const message = "not updated for this release yet"
	var findings []conditions.Finding
	var streams []string
	skipped := sortedSet(s.imports.Skip)
	for _, name := range f.streams.shipped {
		if f.streams.outdated(name) && !contains(skipped, name) {
			streams = append(streams, name)
			findings = append(findings, writing(imageimport.Tag{Namespace: f.streams.live[name].Namespace, Stream: name}.String(), message))
		}
	}
	for _, name := range f.templates.shipped {
		if f.templates.managed(name) && (f.templates.absent(name) || f.templates.outdated(name)) {
			findings = append(findings, writing("template/"+name, message))
		}
	}
	s.pending = slices.Concat(s.pending, streams)
	return s.with(findings...)
}

func writing(subject, message string) conditions.Finding {
	return conditions.Finding{Effect: conditions.Progressing, Reason: ReasonWritingSamples, Subject: subject, Message: message}
}

// validate returns what is wrong with the configuration and the way out, or "".
func (f snapshot) validate() string {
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
func (f snapshot) architectureChanged() bool {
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
