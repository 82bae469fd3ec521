package loadbalancer

import "cmp"

// DefaultImage is the official image of a long-term-support haproxy release.
const DefaultImage = "haproxy:3.0.18-alpine"

// Image returns the haproxy image for an optional repository and tag. A manifest that gives
// only one of the two was written against CAPD's image, so the other takes CAPD's default.
func Image(repository, tag string) string {
	if repository == "" && tag == "" {
		return DefaultImage
	}
	return cmp.Or(repository, "kindest") + "/haproxy:" + cmp.Or(tag, "v20230606-42a2262b")
}
