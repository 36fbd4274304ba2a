package input

import (
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
)

// checkOneCluster refuses objects from two clusters. Their resourceVersions cannot be compared,
// so a healthy copy from one would hide a faulty one from the other.
func checkOneCluster(records []record) error {
	for _, sign := range []struct {
		what string
		of   func(record) string
	}{{"the cluster ID", clusterID}, {"the ClusterVersion's UID", versionUID}} {
		var first record
		for _, r := range records {
			switch {
			case sign.of(first) == "":
				first = r
			case differ(sign.of(first), sign.of(r)):
				return twoClusters(first, r, fmt.Sprintf("%s is %s in one and %s in the other", sign.what, sign.of(first), sign.of(r)))
			}
		}
	}
	return checkOperatorUIDs(records)
}

func clusterID(r record) string {
	if cv, ok := r.object.(*configv1.ClusterVersion); ok {
		return string(cv.Spec.ClusterID)
	}
	return ""
}

// versionUID is the UID of the ClusterVersion, which the operators of a release have as their owner.
func versionUID(r record) string {
	switch o := r.object.(type) {
	case *configv1.ClusterVersion:
		if o.Name == clusterVersionName {
			return string(o.UID)
		}
	case *configv1.ClusterOperator:
		for _, owner := range o.OwnerReferences {
			if owner.Kind == string(ClusterVersion) {
				return string(owner.UID)
			}
		}
	}
	return ""
}

// checkOperatorUIDs is for operators that name no owner. One with a new UID was recreated. If
// several have one, and they are most of those that two files share, it is another cluster.
func checkOperatorUIDs(records []record) error {
	previous, differs := map[string]record{}, map[string]bool{}
	var one, other record
	for _, r := range records {
		if r.kind != ClusterOperator || r.object.GetUID() == "" {
			continue
		}
		name := r.object.GetName()
		if before, seen := previous[name]; seen && before.path != r.path && !differs[name] {
			differs[name] = before.object.GetUID() != r.object.GetUID()
			if differs[name] {
				one, other = before, r
			}
		}
		previous[name] = r
	}
	count := 0
	for _, different := range differs {
		if different {
			count++
		}
	}
	if count > 1 && 2*count > len(differs) {
		return twoClusters(one, other, fmt.Sprintf("%d ClusterOperators have another UID in each", count))
	}
	return nil
}

func twoClusters(one, other record, evidence string) error {
	if one.path == other.path {
		return fmt.Errorf("%s holds objects of two clusters: %s; give one cluster at a time", one.path, evidence)
	}
	return fmt.Errorf("%s and %s are from two clusters: %s; give one cluster at a time", one.path, other.path, evidence)
}
