package main

import (
	"regexp"
	"slices"
	"strings"

	imagev1 "github.com/openshift/api/image/v1"

	"github.com/steadystate/steadystate/examples/internal/cli"
	"github.com/steadystate/steadystate/imageimport"
)

// retryCommand returns the oc import-image that tries a tag again and changes no tag in the
// stream's spec, or false if there is none.
func retryCommand(tag imageimport.Tag, streams []imagev1.ImageStream) (string, bool) {
	position := slices.IndexFunc(streams, func(s imagev1.ImageStream) bool { return s.Namespace == tag.Namespace && s.Name == tag.Stream })
	if position < 0 || !ocAccepts(tag) {
		return "", false
	}
	flags, ok := retryFlags(&streams[position], tag.Name)
	if !ok {
		return "", false
	}
	words := []string{"oc", "import-image"}
	if tag.Namespace != "" {
		words = append(words, "--namespace="+tag.Namespace)
	}
	words = append(words, flags...)
	return cli.ShellCommand(append(words, strings.TrimSuffix(tag.Stream+":"+tag.Name, ":"))...)
}

// The parts of an image's name, less the dots that would make it a registry's.
var (
	imageName = regexp.MustCompile(`^[a-z0-9]+((__?|-+)[a-z0-9]+)*$`)
	imageTag  = regexp.MustCompile(`^\w[\w.-]{0,127}$`)
)

// ocAccepts reports whether oc import-image can name the tag. It reads its argument as an image's
// name, so it refuses the tag "1.0+build", and takes "eap7.4" or "localhost-app" for a registry.
func ocAccepts(tag imageimport.Tag) bool {
	return imageName.MatchString(tag.Stream) && !strings.HasPrefix(tag.Stream, "localhost") &&
		(tag.Name == "" || imageTag.MatchString(tag.Name))
}

// retryFlags repeats the tag's policies, since the server stores those of the request. oc copies
// scheduled and insecure by itself. An empty name is the stream's whole repository.
func retryFlags(stream *imagev1.ImageStream, name string) (flags []string, ok bool) {
	repository := stream.Spec.DockerImageRepository
	position := slices.IndexFunc(stream.Spec.Tags, func(t imagev1.TagReference) bool { return t.Name == name })
	switch {
	case name == "": // --all overwrites each spec tag that the repository has too
		return []string{"--all"}, repository != "" && len(stream.Spec.Tags) == 0
	case position < 0:
		return []string{"--from=" + repository + ":" + name}, repository != ""
	}
	spec := stream.Spec.Tags[position]
	if spec.ReferencePolicy.Type == imagev1.LocalTagReferencePolicy {
		flags = append(flags, "--reference-policy=local")
	}
	if spec.ImportPolicy.ImportMode != "" {
		flags = append(flags, "--import-mode="+string(spec.ImportPolicy.ImportMode))
	}
	if stream.Annotations[imagev1.InsecureRepositoryAnnotation] == "true" && !spec.ImportPolicy.Insecure {
		flags = append(flags, "--insecure=false") // or oc would copy the annotation into the tag
	}
	return flags, spec.From != nil && spec.From.Kind == "DockerImage" && !spec.Reference
}
