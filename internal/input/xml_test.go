package input

import (
	"bufio"
	"encoding/xml"
	"reflect"
	"strings"
	"testing"
)

type referenceElement struct {
	XMLName  xml.Name
	Text     string             `xml:",chardata"`
	Children []referenceElement `xml:",any"`
}

func (r referenceElement) element() *element {
	e := &element{name: r.XMLName.Local, text: strings.TrimSpace(r.Text)}
	for _, child := range r.Children {
		e.children = append(e.children, child.element())
	}
	return e
}

func withoutAttributes(e *element) *element {
	e.attributes = nil
	for _, child := range e.children {
		withoutAttributes(child)
	}
	return e
}

// FuzzXML checks that whatever encoding/xml reads is read alike.
func FuzzXML(f *testing.F) {
	f.Add(`<?xml version="1.0"?><a x='>' y="/"> one &amp; <!-- <b> --><v:b/>two<c><![CDATA[<]]]>&#65;</c ></a>`)
	f.Fuzz(func(t *testing.T, document string) {
		x := newXMLStream(&source{MaxSize: DefaultMaxSize, in: bufio.NewReader(strings.NewReader(document))})
		root, err := x.next(nil)
		if err == nil {
			err = x.loaded(func(*element) error { return nil })(root)
		}
		var want referenceElement
		if xml.Unmarshal([]byte(document), &want) != nil || differsByDesign(document) {
			return
		}
		if err != nil || !reflect.DeepEqual(withoutAttributes(root), want.element()) {
			t.Errorf("got error %v and %+v, want %+v", err, root, want)
		}
	})
}

// differsByDesign picks out what the two need not agree on: malformed declarations
// and prefixes, HTML's reading of some character references, and great depth.
func differsByDesign(document string) bool {
	plain := strings.NewReplacer("<!--", "", "<![CDATA[", "", "v:b", "", "&#65;", "").Replace(document)
	return strings.Contains(plain, "<!") || strings.Contains(plain, ":") || strings.Contains(plain, "&#") || strings.Count(plain, "<") > maxDepth
}

func TestDeclaredEncoding(t *testing.T) {
	wantSummary(t, "scanned [büro]\n", "<?xml version='1.0' encoding='ISO-8859-1'?><NessusClientData_v2><ReportHost name='b\xfcro'/></NessusClientData_v2>")
}

func TestMalformedXMLNamesItsLine(t *testing.T) {
	if _, err := summary(Options{}, "<nmaprun>\n<host>\n</nmaprun>"); err == nil || !strings.Contains(err.Error(), "line 3: malformed XML") {
		t.Errorf("got error %v", err)
	}
}
