package input

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	imagev1 "github.com/openshift/api/image/v1"
	samplesv1 "github.com/openshift/api/samples/v1"
	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// file gathers the objects of one file.
type file struct {
	path    string
	wanted  []Kind
	objects []metav1.Object
}

// collect takes the objects from a document, which may be a list. listed is the kind that the
// enclosing list gives its items.
func (f *file) collect(n *yaml.Node, listed Kind) error {
	n = resolve(n)
	top, err := entries(n)
	if err != nil {
		return err
	}
	kind := scalar(top["kind"])
	if itemKind, isList := strings.CutSuffix(kind, "List"); top["items"] != nil && (isList || kind == "") {
		n, listed = top["items"], Kind(itemKind)
	}
	if n.Kind == yaml.SequenceNode {
		for _, item := range n.Content {
			if err := f.collect(item, listed); err != nil {
				return err
			}
		}
		return nil
	}

	info, known := recognise(n, listed, f.path)
	if n.Kind != yaml.MappingNode || !known || !slices.Contains(f.wanted, info.kind) {
		return nil
	}
	obj := info.blank()
	err = decode(n, obj)
	if err == nil {
		err = checkWhole(obj)
	}
	if err != nil {
		return fmt.Errorf("%s%s: %w", at(n), strings.TrimSpace(string(info.kind)+" "+scalar(lookUp(n, "metadata", "name"))), err)
	}
	// So that copies from a list and from a file of their own compare equal.
	if typed, ok := obj.(interface{ GetObjectKind() schema.ObjectKind }); ok {
		typed.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{Group: info.group, Version: "v1", Kind: string(info.kind)})
	}
	f.objects = append(f.objects, obj)
	return nil
}

// checkWhole finds what no server writes and a cut leaves: oc sorts keys, so names and types come last.
func checkWhole(obj metav1.Object) error {
	missing := ""
	switch o := obj.(type) {
	case *samplesv1.Config:
		o.Name = samplesv1.ConfigName // there is only one, and Insights archives drop its metadata
	case *imagev1.ImageStream:
		if slices.ContainsFunc(o.Spec.Tags, func(t imagev1.TagReference) bool { return t.Name == "" }) ||
			slices.ContainsFunc(o.Status.Tags, func(t imagev1.NamedTagEventList) bool { return t.Tag == "" }) {
			missing = "a tag has no name"
		}
		for _, t := range o.Spec.Tags { // a misspelt kind would pass for a tag that needs no import
			if missing == "" && t.From != nil && !slices.Contains([]string{"", "DockerImage", "ImageStreamTag", "ImageStreamImage"}, t.From.Kind) {
				return fmt.Errorf("tag %s is from a %q; use DockerImage, ImageStreamTag or ImageStreamImage", t.Name, t.From.Kind)
			}
		}
	case *configv1.ClusterOperator:
		if n := len(o.Status.Conditions); n > 0 && o.Status.Conditions[n-1].Type == "" && o.Status.Versions == nil {
			missing = "its last condition has no type"
		}
	}
	if obj.GetName() == "" {
		missing = "it has no metadata.name"
	}
	if missing != "" {
		return errors.New(missing + "; is the file cut off?")
	}
	return nil
}

// checkEnding looks for signs that YAML, which has no end mark, was cut off. oc ends its output
// with a newline, a list with its kind and metadata, and an object with its status.
func checkEnding(data []byte, last *yaml.Node) (doubt string, err error) {
	midLine := !bytes.HasSuffix(data, []byte("\n"))
	openList := false
	if items := lookUp(last, "items"); items != nil && len(items.Content) > 0 {
		if lookUp(last, "kind") != nil || lookUp(last, "metadata") != nil || lookUp(last, "apiVersion") == nil {
			return "", nil
		}
		openList, last = true, items.Content[len(items.Content)-1]
	}
	fromServer := scalar(lookUp(last, "metadata", "uid"))+scalar(lookUp(last, "metadata", "creationTimestamp")) != ""
	noStatus := isNull(lookUp(last, "status"))
	// Without its status, a stream that has lost its tags too would pass for healthy.
	spec, tags := lookUp(last, "spec"), lookUp(last, "spec", "tags")
	noSpec := isNull(spec) || lookUp(spec, "lookupPolicy") != nil && (tags == nil || len(tags.Content) == 0)
	switch {
	case openList && (noStatus || fromServer):
		return "", errors.New("cut off: the list has no kind after its items; if it is whole, add kind: List")
	case fromServer && noStatus && (midLine || noSpec):
		return "", errors.New("cut off: it ends before its last object does")
	case openList:
		return "the list has no kind after its items; it may be cut off", nil
	case fromServer && (midLine || noStatus):
		return "it ends without a status or a newline; it may be cut off", nil
	}
	return "", nil
}
