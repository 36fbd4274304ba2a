package samples

import (
	"errors"
	"slices"

	imagev1 "github.com/openshift/api/image/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	samplesv1 "github.com/openshift/api/samples/v1"
)

// Observe builds the Input for a look from outside the operator, such as at a must-gather. The
// streams given are the inventory, and the Config's status stands in for the operator's own facts:
// whether the samples are written, the configuration is refused and credentials are missing.
// Only a version annotation that is there and differs from release holds the version.
func Observe(config *samplesv1.Config, streams []imagev1.ImageStream, release string) Input {
	in := Input{Config: config, Streams: streams, Release: release, observed: true}
	if config == nil {
		return in
	}
	for i := range streams {
		in.Inventory.Streams = append(in.Inventory.Streams, streams[i].Name)
	}
	in.Inventory.Templates = slices.Clone(config.Spec.SkippedTemplates)
	in.CredentialsMissing = findCondition(config.Status, samplesv1.ImportCredentialsExist).Status == no
	if valid := findCondition(config.Status, samplesv1.ConfigurationValid); valid.Status == no {
		in.ConfigErr = errors.New(valid.Message)
	}

	switch exist := findCondition(config.Status, samplesv1.SamplesExist).Status; {
	case exist == yes && config.Status.ManagementState != operatorv1.Removed:
		in.Done = Work{Action: Write, Generation: config.Generation, Spec: *config.Spec.DeepCopy()}
		if len(config.Status.Architectures) > 0 {
			in.Done.Spec.Architectures = slices.Clone(config.Status.Architectures)
		}
	case exist == no && config.Spec.ManagementState == operatorv1.Removed:
		in.Done = Work{Action: Remove, Generation: config.Generation}
	}
	return in
}
