// An operator for OpenShift 4.20 on the oldest supported library-go. Every other version is the least that these allow.
module example.com/operator

go 1.24.0

require (
	github.com/openshift/api v0.0.0-20250710004639-926605d3338b
	github.com/openshift/library-go v0.0.0-20250317175157-f5f4fccb26ff
	golang.org/x/net v0.38.0 // indirect, from apimachinery
	k8s.io/api v0.33.2
	k8s.io/apimachinery v0.33.2
)
