// Package crd holds the generated CustomResourceDefinitions, so that manifests
// can be checked without a cluster by the rules that the cluster applies.
package crd

import "embed"

// Files holds one definition per kind, as bases/triagemcp.dev_<plural>.yaml.
//
//go:embed bases/*.yaml
var Files embed.FS
