// Package applied holds the "not applied yet" check that the sources share.
package applied

// Annotated reports whether have holds every wanted annotation with the wanted value.
func Annotated(have, want map[string]string) bool {
	for key, value := range want {
		if got, ok := have[key]; !ok || got != value {
			return false
		}
	}
	return true
}
