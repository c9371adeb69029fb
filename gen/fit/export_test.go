package fit

// The marks of symbols.txt.
const (
	AnyType = anyType
	AnyText = anyText
	AnyName = anyName
)

// OptionalFlows returns the names of the flows that a contract may do without.
func OptionalFlows() (names []string) {
	for _, flow := range optionalFlows {
		names = append(names, flow.name)
	}
	return names
}
