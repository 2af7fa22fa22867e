package threatlinker

import (
	"slices"

	"threatlinker/internal/catalog"
)

const (
	// likelyTechnique is the score from which a technique's tactics join the set.
	likelyTechnique = 0.25
	initialAccess   = "TA0001"
	usualTactics    = 3
)

// appendTactics derives the set of tactics from the techniques that a result shows, so that the two
// agree. The best technique counts whatever its score, unless the text is vague.
func (l *Linker) appendTactics(tactics, techniques []Link, s *subject, vague bool) []Link {
	tactics = slices.Grow(tactics, usualTactics)
	for rank := range techniques {
		technique := &techniques[rank]
		if technique.Score < likelyTechnique && (rank > 0 || vague) {
			break
		}
		for _, id := range tacticsServed(l.catalog.Get(technique.ID), technique.Role) {
			route := "via " + technique.ID
			if i := indexOf(tactics, id); i >= 0 {
				tactics[i].Evidence = append(tactics[i].Evidence, route)
			} else if entry := l.catalog.Current(id); entry != nil && !slices.Contains(s.rejected, id) {
				words := technique.Evidence
				if i := slices.IndexFunc(words, isRoute); i >= 0 {
					words = words[:i] // routes come last
				}
				tactics = append(tactics, Link{ID: id, Name: entry.Name, Score: technique.Score, Source: technique.Source, Evidence: append(slices.Clip(words), route)})
			}
		}
	}
	return tactics
}

// tacticsServed narrows a technique's tactics by its role: Valid Accounts as the way in is not yet Persistence.
func tacticsServed(technique *catalog.Entry, role Role) []string {
	if i := slices.Index(technique.Tactics, initialAccess); i >= 0 && role == Exploitation {
		return technique.Tactics[i : i+1]
	}
	return technique.Tactics
}

// usualRole is the role of a technique that no analyst has given one.
func usualRole(technique *catalog.Entry) Role {
	const execution, privilegeEscalation, impact = "TA0002", "TA0004", "TA0040"
	switch serves := func(id string) bool { return slices.Contains(technique.Tactics, id) }; {
	case serves(initialAccess):
		return Exploitation
	case serves(execution), serves(privilegeEscalation), serves(impact):
		return PrimaryImpact
	default:
		return SecondaryImpact
	}
}
