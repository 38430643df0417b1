package check

import "slices"

// Name is that of a kind of warning. Documents accept warnings by name, so a name never changes.
type Name string

const (
	legacyLoses     Name = "legacy-loses"
	erases          Name = "erases"
	neverFires      Name = "never-fires"
	upDownDisagree  Name = "up-down-disagree"
	otherDefault    Name = "other-default"
	invalidResult   Name = "invalid-result"
	unpairedValues  Name = "unpaired-values"
	unusedPair      Name = "unused-pair"
	otherRule       Name = "other-rule"
	valueLeftOut    Name = "left-out"
	requiredField   Name = "required-field"
	stricterSchema  Name = "stricter-schema"
	staleAcceptance Name = "stale-acceptance"
)

// acceptable are the worst first: lost data, then wrong rules, then schemas that disagree.
var acceptable = []Name{
	legacyLoses, erases, neverFires, upDownDisagree, otherDefault, invalidResult, unpairedValues, unusedPair, otherRule,
	valueLeftOut, requiredField, stricterSchema,
}

// Rank is lower for a worse warning.
func (n Name) Rank() int {
	if i := slices.Index(acceptable, n); i >= 0 {
		return i
	}
	return len(acceptable)
}

// invalidities name the signals of a field that is invalid in the target.
var invalidities = map[kind]Name{misconverted: invalidResult, missing: requiredField, refused: stricterSchema}
