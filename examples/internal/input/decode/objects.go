package decode

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	imagev1 "github.com/openshift/api/image/v1"
	samplesv1 "github.com/openshift/api/samples/v1"
	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
)

// collectDocument also opens a Template that a server stored, if the file was named and it stands alone.
// Those of a must-gather or a list hold streams that were never created.
func (f *file) collectDocument(n *yaml.Node) error {
	if f.Named && Kind(scalar(lookUp(n, "kind"))) == Template {
		return f.collectTemplate(n)
	}
	return f.collect(n, "")
}

// collect takes the objects from a node, which may be a list, a Template or a watch event.
// listed is the kind that the enclosing list gives its items.
func (f *file) collect(n *yaml.Node, listed Kind) error {
	n = resolve(n)
	top, err := entries(n)
	if err != nil {
		return err
	}
	kind := scalar(top["kind"])
	itemKind, isList := strings.CutSuffix(kind, "List")
	switch {
	case eventType(n) != "":
		return f.collectEvent(n)
	case Kind(kind) == Template && lookUp(n, "metadata", "uid") == nil:
		return f.collectTemplate(n)
	case top["items"] != nil && (isList || kind == ""):
		n, listed = top["items"], Kind(itemKind)
	}
	if n.Kind != yaml.SequenceNode {
		return f.collectObject(n, listed, false)
	}
	for _, item := range n.Content {
		if err := f.collect(item, listed); err != nil {
			return err
		}
	}
	return nil
}

// eventType returns the type of what --output-watch-events prints, and nothing for anything else.
func eventType(n *yaml.Node) watch.EventType {
	typ := watch.EventType(scalar(lookUp(n, "type")))
	known := []watch.EventType{watch.Added, watch.Modified, watch.Deleted, watch.Bookmark, watch.Error}
	if lookUp(n, "object") == nil || !slices.Contains(known, typ) {
		return ""
	}
	return typ
}

func (f *file) collectEvent(n *yaml.Node) error {
	f.Recording = true
	typ, object := eventType(n), lookUp(n, "object")
	switch typ {
	case watch.Bookmark:
		return nil
	case watch.Error:
		f.warnings = append(f.warnings, "the watch failed, so states may be missing: "+scalar(lookUp(object, "message")))
		return nil
	default:
		return f.collectObject(object, "", typ == watch.Deleted)
	}
}

func (f *file) collectObject(n *yaml.Node, listed Kind, deleted bool) error {
	info, wanted := f.recognise(n, listed)
	if n.Kind != yaml.MappingNode || !wanted {
		f.warnOfMisspeltKind(n)
		return nil
	}
	obj := info.blank()
	err := unmarshal(n, obj)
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
	r := Record{Path: f.Path, Named: f.Named, Kind: info.kind, Object: obj, Deleted: deleted, Writes: writeTimes(obj)}
	obj.SetManagedFields(nil) // oc get hides them, and a must-gather does not
	f.records = append(f.records, r)
	return nil
}

// warnOfMisspeltKind names a kind such as Imagestream, which would otherwise be passed over as unknown.
func (f *file) warnOfMisspeltKind(n *yaml.Node) {
	written := scalar(lookUp(n, "kind"))
	for _, kind := range f.Kinds {
		if written != string(kind) && kind.Resembles(written) {
			f.warnings = append(f.warnings, fmt.Sprintf("%san object of the kind %q is passed over; did you mean %s?", at(n), written, kind))
		}
	}
}

// writeTimes returns the managed fields without their bulk, the lists of fields.
func writeTimes(obj metav1.Object) []metav1.ManagedFieldsEntry {
	var writes []metav1.ManagedFieldsEntry
	for _, entry := range obj.GetManagedFields() {
		writes = append(writes, metav1.ManagedFieldsEntry{Manager: entry.Manager, Time: entry.Time})
	}
	return writes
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

var parameterUse = regexp.MustCompile(`\$\{\w+\}`)

// collectTemplate takes a Template's ImageStreams, with the parameters that have a value filled in.
func (f *file) collectTemplate(n *yaml.Node) error {
	const longestValue = 255 // no name is longer, and a long value could multiply the file's size
	values := map[string]string{}
	for _, parameter := range elements(lookUp(n, "parameters")) {
		if value := scalar(lookUp(parameter, "value")); value != "" && len(value) <= longestValue {
			values["${"+scalar(lookUp(parameter, "name"))+"}"] = value
		}
	}
	for _, object := range elements(lookUp(n, "objects")) {
		if Kind(scalar(lookUp(object, "kind"))) != ImageStream {
			continue
		}
		fillIn(object, values)
		if err := f.collectObject(resolve(object), "", false); err != nil {
			return err
		}
	}
	return nil
}

func fillIn(n *yaml.Node, values map[string]string) {
	n.Value = parameterUse.ReplaceAllStringFunc(n.Value, func(use string) string {
		if value, known := values[use]; known {
			return value
		}
		return use
	})
	for _, child := range n.Content {
		fillIn(child, values)
	}
}
