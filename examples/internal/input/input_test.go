package input

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	imagev1 "github.com/openshift/api/image/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	streamYAML = "apiVersion: image.openshift.io/v1\nkind: ImageStream\nmetadata:\n  name: a\nspec:\n  tags:\n  - name: x\n"
	streamJSON = `{"apiVersion":"image.openshift.io/v1","kind":"ImageStream","metadata":{"name":"a"},"spec":{"tags":[{"name":"x"}]}}`
	bare       = `{"metadata":{"name":"a"},"spec":{"tags":[{"name":"x"}]}}`
	role       = "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata:\n  name: r\n  uid: 0b\nrules:\n- verbs: [get]\n"
	// ocList is in the order and shape that oc prints.
	ocList = `apiVersion: v1
items:
- apiVersion: image.openshift.io/v1
  kind: ImageStream
  metadata:
    name: a
    uid: 0a
  spec:
    tags:
    - generation: 1
      name: x
  status:
    tags:
    - items:
      - generation: 1
      tag: x
kind: List
metadata:
  resourceVersion: ""
`
)

func read(content string) (*Set, error) {
	return Reader{Stdin: strings.NewReader(content)}.Read([]string{"-"}, ImageStream, ClusterOperator, ClusterVersion, SamplesConfig, Deployment, DaemonSet, StatefulSet, Pod)
}

func summary(s *Set) string {
	var parts []string
	for _, obj := range s.objects {
		part := strings.TrimPrefix(fmt.Sprintf("%T/%s", obj, obj.GetName()), "*v1.")
		if stream, ok := obj.(*imagev1.ImageStream); ok {
			for _, tag := range stream.Spec.Tags {
				part += ":" + tag.Name
			}
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " ")
}

func inUTF16(s string, order binary.AppendByteOrder) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		out = order.AppendUint16(out, unit)
	}
	return string(out)
}

func upTo(s, end string) string { return s[:strings.Index(s, end)+len(end)] }

func TestFormsThatAreRead(t *testing.T) {
	const a = "ImageStream/a:x"
	crlf := strings.ReplaceAll(streamYAML, "\n", "\r\n")
	at := func(version, tag string) string {
		return `{"kind":"ImageStream","metadata":{"name":"a","resourceVersion":"` + version + `"},"spec":{"tags":[{"name":"` + tag + `"}]}}`
	}
	tests := []struct{ name, content, want, warning string }{
		{"YAML", streamYAML, a, ""},
		{"JSON with tabs and escapes", "{\n\t\"note\": \"\\/ \\ud83d\\ude00\"," + streamJSON[1:], a, ""},
		{"flow-style YAML", "{kind: ImageStream, metadata: {name: a}, spec: {tags: [{name: x}]}}", a, ""},
		{"several documents, some empty", "---\n# none\n---\n" + streamYAML + "---\n" + strings.Replace(streamYAML, "name: a", "name: b", 1) + "---\n", a + " ImageStream/b:x", ""},
		{"JSON values in a row", streamJSON + "\n" + strings.Replace(streamJSON, `"a"`, `"b"`, 1), a + " ImageStream/b:x", ""},
		{"JSON after YAML", streamYAML + "---\n" + streamJSON, a, ""},
		{"a List", ocList, a, ""},
		{"a typed list whose items have no kind", `{"kind":"ImageStreamList","items":[{"metadata":{"name":"a"}}]}`, "ImageStream/a", ""},
		{"a list without a kind", `{"items":[` + streamJSON + `]}`, a, ""},
		{"oc's list without its kind", strings.Replace(ocList, "kind: List\n", "", 1), a, ""},
		{"a list by hand that ends as a cut one would", strings.Replace(upTo(ocList, "tag: x\n"), "    uid: 0a\n", "", 1), a, "may be cut off"},
		{"a stream from a server without its status", strings.Replace(streamYAML, "name: a", "name: a\n  uid: 0a", 1), a, "may be cut off"},
		{"an array", "[" + streamJSON + "]", a, ""},
		{"an empty list", "apiVersion: v1\nitems: []\nkind: List\n", "", ""},
		{"objects without a kind", bare + `{"metadata":{"name":"o"},"spec":{},"status":{"versions":[]}}{"metadata":{"name":"v"},"spec":{"clusterID":"c"}}`,
			a + " ClusterOperator/o ClusterVersion/v", ""},
		{"unknown kinds and fields", "kind: Secret\ndata: {1: .inf}\n---\n" + streamYAML + "novel: {a: [.nan, 0x1f]}\n", a, ""},
		{"another group's kind of the same name", "apiVersion: imageregistry.operator.openshift.io/v1\nkind: Config\nmetadata: {name: cluster}\n", "", ""},
		{"the Config of an Insights archive", `{"apiVersion":"samples.operator.openshift.io/v1","kind":"Config","name":"cluster","spec":{}}`, "Config/cluster", ""},
		{"a misspelt kind is named", strings.Replace(streamYAML, "ImageStream", "Imagestream", 1), "", `line 1: an object of the kind "Imagestream" is passed over; did you mean ImageStream?`},
		{"the same object twice", streamJSON + bare, a, ""},
		{"the newer copy wins", at("10", "x") + at("9", "old"), a, ""},
		{"or else the later", at("9", "old") + at("9", "x"), a, "differs from a copy"},
		{"no-break spaces from a web page", strings.ReplaceAll(streamYAML, " ", "\u00a0"), a, ""},
		{"CRLF and a BOM", "\uFEFF" + crlf, a, ""},
		{"two files with a BOM, joined", "\uFEFF" + streamYAML + "\uFEFF---\n" + streamYAML, a, ""},
		{"UTF-16 from PowerShell", inUTF16("\uFEFF"+crlf, binary.LittleEndian), a, ""},
		{"big-endian UTF-16", inUTF16("\uFEFF"+streamJSON, binary.BigEndian), a, ""},
		{"a Windows code page in a comment", "# caf\xe9\n" + streamYAML, a, ""},
		{"unquoted tags stay as typed", streamYAML + "  - name: 1.10\n  - name: 010\n  - name: 1e3\n  - name: true\n  - name: 2020-01-02\n", a + ":1.10:010:1e3:true:2020-01-02", ""},
		{"also in JSON", strings.Replace(streamJSON, `"x"`, "1.10", 1), "ImageStream/a:1.10", ""},
		{"an anchor in an unwanted item", "items:\n- kind: Role\n  x: &t [{name: x}]\n- {kind: ImageStream, metadata: {name: a}, spec: {tags: *t}}\n", a, ""},
		{"a Role from a server at the end", streamYAML + "---\n" + role, a, ""},
		{"a ConfigMap without a last newline", streamYAML + "---\napiVersion: v1\ndata: {}\nkind: ConfigMap\nmetadata: {name: c, uid: 0c}", a, ""},
		{"a list that is cut off in a Role", upTo(ocList, "tag: x\n") + "- kind: Role\n  metadata: {name: r, uid: 0b}\n", a, "may be cut off"},
		{"a Markdown fence", "Here you are:\n\n```yaml\n" + streamYAML + "```\nAny idea why?\n", a, ""},
		{"a fence around JSON", "```json\n" + streamJSON + "\n```", a, ""},
		{"a fence around the command only", "```sh\noc get is -o yaml\n```\ngives\n" + streamYAML, a, ""},
		{"prompts", "[me@host ~]$ oc get is a -o yaml\n" + streamYAML + "me@host:~$ oc get is b -o yaml\n" + strings.Replace(streamYAML, "name: a", "name: b", 1) + "sh-5.1# \n", a + " ImageStream/b:x", ""},
		{"prompts around JSON", "# oc get is -w -o json\n" + streamJSON + "\nPS C:\\> oc get is -o json\r\n" + streamJSON + "\n^C\n$ ", a, ""},
		{"oc's warnings", "\x1b[33;1mWarning:\x1b[0m v1 is deprecated\nI0102 15:04:05.000000 1 request.go:1] Waited: 1s\n" + streamJSON, a, ""},
		{"oc's error beside objects", ocList + "Error from server (Forbidden): no\n", a, "objects may be missing"},
		{"comments that look like prompts", strings.Replace(streamYAML, "spec:", "####\n# oc get is\nspec:", 1), a, ""},
		{"a prompt inside a message", strings.Replace(streamJSON, "{", `{"note":"run $ oc get is",`, 1), a, ""},
		{"a Template", "kind: Template\nparameters: [{name: N, value: a}]\nobjects:\n- {kind: Deployment, spec: {replicas: '${{R}}'}}\n- " + strings.Replace(streamJSON, `"a"`, `"${N}"`, 1) + "\n", a, ""},
		{"a Template from a server", `{"kind":"Template","metadata":{"uid":"0t"},"objects":[` + streamJSON + `]}`, a, ""},
		{"but not among others", `{"items":[{"kind":"Template","metadata":{"uid":"0t"},"objects":[` + streamJSON + `]}]}`, "", ""},
		{"anchors and merges", "base: &b {name: x}\n" + strings.Replace(streamYAML, "name: x", "<<: *b", 1), a, ""},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			set, err := read(tt.content)
			require.NoError(t, err)
			assert.Empty(t, cmp.Diff(tt.want, summary(set)))
			assert.Equal(t, tt.warning == "", len(set.Warnings) == 0, set.Warnings)
			assert.Contains(t, strings.Join(set.Warnings, ""), tt.warning)
		})
	}
}

func TestFormsThatAreRefused(t *testing.T) {
	var bomb strings.Builder
	bomb.WriteString("a0: &a0 [x]\n")
	for i := range 12 {
		fmt.Fprintf(&bomb, "a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	tests := []struct{ name, content, want string }{
		{"nothing", " \n# only a comment\n", "empty"},
		{"oc describe", "Name:\t\t\tjenkins\nNamespace:\t\topenshift\n", "oc describe; use oc get with -o yaml"},
		{"a long oc describe", "Name:\ta\nNamespace:\tb\n" + strings.Repeat("\n", largeFile), "oc describe"},
		{"oc describe of an operator", "Name:         dns\r\nNamespace:    \r\nKind:         ClusterOperator\r\n", "oc describe"},
		{"oc get's table", "NAME   VERSION   AVAILABLE\ndns    4.1       True\n", "add -o yaml"},
		{"prose", "No resources found in default namespace.\n", "plain text"},
		{"JSON cut between tokens", upTo(streamJSON, `"spec":`), "cut off"},
		{"JSON cut in a string", upTo(streamJSON, `"spe`), "cut off"},
		{"JSON with a stray comma", "{\n\"a\": 1,}", "not valid JSON near line 2"},
		{"YAML cut in a key", upTo(ocList, "  stat"), "cut off"},
		{"YAML cut before a tag's name", upTo(ocList, "    - items:\n"), "a tag has no name; is the file cut off?"},
		{"YAML cut before the status", upTo(ocList, "name: x\n"), "cut off"},
		{"YAML cut between a list's items", upTo(ocList, "tag: x\n"), "cut off"},
		{"YAML cut before the tags", "kind: ImageStream\nmetadata: {name: a, uid: 0a}\nspec:\n  lookupPolicy: {}\n", "cut off"},
		{"YAML cut in the metadata", "kind: ImageStream\nmetadata:\n  creationTimestamp: '2019-01-08T06:32:42Z'\n  name: a\n", "cut off"},
		{"UTF-16 cut in a character", inUTF16("\uFEFF"+upTo(streamJSON, `"spe`), binary.LittleEndian) + "c", "cut off"},
		{"UTF-16 without a byte order mark", inUTF16(streamJSON, binary.BigEndian), "not text"},
		{"UTF-32", "\xff\xfe\x00\x00{\x00\x00\x00}\x00\x00\x00", "not text"},
		{"documents joined without ---", streamYAML + streamYAML, `line 8: the key "apiVersion" is there twice`},
		{"a field of the wrong type", streamYAML + "    generation: soon\n", "ImageStream a: spec.tags.generation cannot be a string"},
		{"a misspelt source", streamYAML + "    from: {kind: dockerimage}\n", `tag x is from a "dockerimage"; use DockerImage`},
		{"a saved error", "error: You must be logged in to the server (Unauthorized)\n", `error from oc instead of objects: "error: You must be logged in`},
		{"a stray line in YAML", streamYAML + "Thanks, and regards\n", `line 8 is not YAML or JSON: "Thanks, and regards"`},
		{"a stray line before JSON", "Here it is\n{\n  \"kind\": \"ImageStream\"\n}\n", `line 1 is not YAML or JSON: "Here it is"`},
		{"a stray line after JSON", streamJSON + "\nreal 0m1s\n", `line 2 is not YAML or JSON: "real 0m1s"`},
		{"a line indented with a tab", "kind: ImageStream\nmetadata:\n\tname: a\n", `that line is "name: a"`},
		{"a table after a prompt", "$ oc get co\nNAME   VERSION\ndns    4.1\n", "add -o yaml"},
		{"an alias bomb", bomb.String(), "aliases expand"},
		{"an alias that contains itself", "a: &a [*a]\n", "contains itself"},
		{"deep YAML", "a: " + strings.Repeat("[", 500) + strings.Repeat("]", 500), "levels deep"},
		{"deep JSON", strings.Repeat(`{"a":`, 10000), "levels deep"},
		{"a flood of values", streamYAML + "a: [" + strings.Repeat("0,", 15<<19), "too many values in one object"},
		{"a flood of objects", strings.Repeat(streamYAML+"a: ["+strings.Repeat("0,", 1<<19)+"]\n---\n", 7), "too many values; select fewer"},
		{"the start of an archive", "\x1f\x8b\x08\x00", "cut off or damaged"},
		{"xz", "\xfd7zXZ\x00\x00", "packed with xz"},
		{"binary data", "\x7fELF\x02\x00", "binary"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			_, err := read(tt.content)
			require.ErrorContains(t, err, "standard input: ")
			require.ErrorContains(t, err, tt.want)
		})
	}
}

func TestYAMLsOwnSpellings(t *testing.T) {
	set, err := read(streamYAML + "status: {tags: [{tag: x, conditions: [{status: false, lastTransitionTime: 2024-05-01 12:00:00+02:00}]}]}\n")
	require.NoError(t, err)
	got := All[imagev1.ImageStream](set)[0].Status.Tags[0].Conditions[0]
	assert.EqualValues(t, "False", got.Status)
	assert.Equal(t, time.Date(2024, time.May, 1, 10, 0, 0, 0, time.UTC), got.LastTransitionTime.UTC())
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{streamYAML, streamJSON, bare, ocList, "a: &a {<<: [*a]}", "items: [[], ~]", inUTF16("\uFEFF"+ocList, binary.LittleEndian)} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		set, err := read(string(data))
		if err != nil {
			require.ErrorContains(t, err, "standard input")
			return
		}
		for _, obj := range set.objects {
			require.NotEmpty(t, obj.GetName())
		}
	})
}
