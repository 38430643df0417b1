// Package kept is the format of kept values: the names of their annotations, the entries in those, and how they are
// packed to fit. docs/kept-values.md describes it. It knows no rules, and no schemas.
package kept

import (
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/crdferry/ferry/api/v1alpha1"
)

const (
	// Prefix is for messages, as Is tests a name.
	Prefix = v1alpha1.KeptPrefix
	// AwaitingPrefix is for messages, as IsAwaiting tests a name.
	AwaitingPrefix = v1alpha1.AwaitingStatusPrefix
	// OverflowMarker is the annotation of an object that lacks values of the version that it names.
	OverflowMarker = Prefix + "overflow"

	// PartsField begins the path, within a scope, of an entry that marks a part of an object.
	PartsField = v1alpha1.Group + "/parts"

	sealPrefix = Prefix + "legacy."
)

// Is reports whether an annotation is Ferry's: one with entries, a seal, or the overflow marker.
func Is(name string) bool { return strings.HasPrefix(name, Prefix) }

// IsAwaiting reports whether an annotation isn't read until its object has a status.
func IsAwaiting(name string) bool { return strings.HasPrefix(name, AwaitingPrefix) }

// AwaitingName returns the name under which an annotation waits for the status.
func AwaitingName(name string) string {
	return AwaitingPrefix + string(AppendDigest(nil, []byte(name)))
}

// IsSeal reports whether an annotation holds the digest of a legacy copy.
func IsSeal(name string) bool { return strings.HasPrefix(name, sealPrefix) }

// SealName returns that of the seal of a legacy annotation.
func SealName(legacy string) string { return sealPrefix + string(AppendDigest(nil, []byte(legacy))) }

// IsAmong reports whether an annotation is one of some legacy ones, whose names may end with *.
func IsAmong(name string, legacies []string) bool {
	return slices.ContainsFunc(legacies, func(legacy string) bool {
		prefix, isFamily := strings.CutSuffix(legacy, "*")
		return name == legacy || isFamily && strings.HasPrefix(name, prefix)
	})
}

// DigestLength is the number of a digest's digits.
const DigestLength = 16

// AppendDigest appends the digest that names, guards and seals use.
func AppendDigest(dst, text []byte) []byte {
	var sum [DigestLength / 2]byte
	binary.BigEndian.PutUint64(sum[:], xxhash.Sum64(text))
	return hex.AppendEncode(dst, sum[:])
}
