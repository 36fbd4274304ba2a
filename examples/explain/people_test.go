package main

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/steadystate/steadystate/examples/internal/cli"
	fx "github.com/steadystate/steadystate/internal/fixture"
)

func TestWrappingLeavesCommandsWhole(t *testing.T) {
	words := strings.TrimSpace(strings.Repeat("123456789 ", 7))
	command := "  oc import-image '" + words + "  " + words + "'"
	assert.Equal(t, words+"\n"+words+"\n"+command, wrapProse(words+" "+words+"\n"+command))
}

func TestAnAliasThatGotNoImageNeedsAttention(t *testing.T) {
	const stream = `kind: ImageStream
metadata: {name: app}
spec:
  tags:
  - {name: a, generation: 1, from: {kind: DockerImage, name: example.com/app}}
  - {name: b, from: {kind: ImageStreamTag, name: a}}
status:
  tags:
  - {tag: a, items: [{generation: 1, image: "sha256:0", dockerImageReference: example.com/app}]}
`
	var stdout strings.Builder
	run(cli.Command{Stdin: strings.NewReader(stream), Stdout: &stdout, Stderr: io.Discard}, []string{"--release", "1", "-"})
	assert.Regexp(t, `Tags that need attention:\n.*\n +app:b +NotImported +false .*\n\z`, stdout.String())
}

func TestARegistryThatWantsAClientCertificateIsNotToldToAddItsCA(t *testing.T) {
	stream := fx.Jenkins(fx.NotFound("2"))
	for _, tag := range stream.Status.Tags {
		for i := range tag.Conditions {
			tag.Conditions[i].Message = `Internal error occurred: Get "https://registry.example.com/v2/": remote error: tls: certificate required`
		}
	}
	stdout, stderr, _ := explainWith(document(t, stream), "--release", "1", "-")
	assert.Contains(t, strings.Join(strings.Fields(stdout), " "), "The registry wants a client certificate", stderr)
	assert.NotContains(t, stdout, "additionalTrustedCA")
}
