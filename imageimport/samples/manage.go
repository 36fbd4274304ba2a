package samples

import (
	"slices"
	"strings"

	operatorv1 "github.com/openshift/api/operator/v1"
	samplesv1 "github.com/openshift/api/samples/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/imageimport"
)

// manage is the step for samples that are Managed.
func (f facts) manage() step {
	s := f.withOutdated(f.judgeImports())
	if f.CredentialsMissing {
		s = s.with(conditions.Finding{
			Effect: conditions.Degraded, Reason: "ImagePullCredentialsNeeded", Since: f.since(samplesv1.ImportCredentialsExist, no),
			Message: "the samples' registry needs credentials: add them to the pull secret openshift-config/pull-secret, " +
				"set samplesRegistry to a mirror, or set managementState to Removed",
		})
	}

	s.invalid = f.validate()
	if s.invalid != "" {
		const reason = "InvalidConfiguration"
		s.pending = nil
		return s.withoutProgress().with(
			conditions.Finding{Effect: conditions.Degraded, Reason: reason, Message: s.invalid, Since: f.since(samplesv1.ConfigurationValid, no)},
			conditions.Finding{Effect: conditions.Unfinished, Reason: reason, Message: "the configuration is invalid: " + s.invalid})
	}

	s.due = f.due()
	s.work = f.writeWork(s.due)
	if s.due != nothing {
		s = s.with(writing("", "writing the samples"))
	}
	return s
}

// judgeImports reports on the streams of the inventory, and on any others that are expected.
func (f facts) judgeImports() step {
	s := step{state: operatorv1.Managed, imports: f.Imports}
	s.imports.Expect = sortedSet(slices.Concat(f.Imports.Expect, f.streams.shipped))
	s.imports.Skip = slices.Concat(f.Imports.Skip, slices.DeleteFunc(slices.Clone(f.streams.skipped), func(name string) bool {
		return strings.ContainsAny(name, ":/") // the Config skips whole streams only, by their bare names
	}))
	for _, stream := range f.Streams {
		if contains(s.imports.Expect, stream.Name) {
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

// bareNames takes the samples' namespace off names that were copied from a message.
func bareNames(names []string) []string {
	bare := slices.Clone(names)
	for i, name := range bare {
		bare[i] = strings.TrimPrefix(name, "openshift/")
	}
	return bare
}

// withOutdated adds the samples that are not this release's yet. The imports' report already has
// the streams that are absent.
func (f facts) withOutdated(s step) step {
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
	return conditions.Finding{Effect: conditions.Progressing, Reason: "WritingSamples", Subject: subject, Message: message}
}
