package learned

import "strings"

// namedBonus is added to the score of a pattern that the text names.
const namedBonus = 7

// favourNamed finds the patterns in "... allows Path Traversal, Code Injection.", which many CNAs' tools write with the catalog's own names.
func (r *Reader) favourNamed(scores []float32) {
	_, list, _ := strings.Cut(r.query.Text, " allows ")
	list, _, _ = strings.Cut(list, ".")
	for name := range strings.SplitSeq(list, ", ") {
		i, ok := r.named[name]
		if !ok {
			return
		}
		scores[i] += namedBonus
	}
}
