// Command bigreport writes a made-up Nessus or Trivy report of a given size, for timing `threatlinker link`:
//
//	go run ./bench/bigreport -format nessus -mb 500 > big.nessus
//	/usr/bin/time -v threatlinker link big.nessus -o big.jsonl
package main

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"strings"
)

// Each host has findingsPerHost of the checks, so a report has many more findings than vulnerabilities, as real ones do.
const checks, findingsPerHost = 8000, 120

func main() {
	name := flag.String("format", "nessus", "nessus or trivy")
	megabytes := flag.Int("mb", 500, "size of the report")
	flag.Parse()
	f, ok := map[string]format{"nessus": nessus(), "trivy": trivy()}[*name]
	if !ok {
		log.Fatalf("unknown format %q; use nessus or trivy", *name)
	}
	if err := f.write(os.Stdout, *megabytes*1e6); err != nil {
		log.Fatal(err)
	}
}

type format struct {
	// hostStart has a verb for the host's name.
	start, hostStart, hostEnd, end, separator string
	finding                                   func(check int) string
}

func (f format) write(w io.Writer, size int) error {
	out := bufio.NewWriter(w)
	random := rand.New(rand.NewPCG(1, 2))
	written, _ := out.WriteString(f.start) // Flush reports the first error
	for host, separator := 0, ""; written < size; host, separator = host+1, f.separator {
		findings := make([]string, findingsPerHost)
		for i := range findings {
			findings[i] = f.finding(random.IntN(checks))
		}
		name := fmt.Sprintf("10.%d.%d.%d", host>>16, host>>8&255, host&255)
		n, _ := fmt.Fprint(out, separator, fmt.Sprintf(f.hostStart, name), strings.Join(findings, f.separator), f.hostEnd)
		written += n
	}
	_, _ = out.WriteString(f.end)
	return out.Flush()
}

func flaw(n int) string {
	flaws := []string{
		"A heap-based buffer overflow in the image parser of product %d allows a remote attacker to execute arbitrary code via a crafted file.",
		"SQL injection in the search page of product %d allows remote attackers to read the database via the query parameter.",
		"A race condition in the driver of product %d allows a local user to gain root privileges via crafted system calls.",
		"Cross-site scripting in the console of product %d lets remote attackers inject script via the name field.",
		"An infinite loop in the decoder of product %d allows remote attackers to cause a denial of service via a malformed packet.",
	}
	return fmt.Sprintf(flaws[n%len(flaws)], n)
}

func cve(n int) string { return fmt.Sprintf("CVE-2099-%05d", n) }

const vector = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"

func nessus() format {
	return format{
		start: "<?xml version=\"1.0\" ?>\n<NessusClientData_v2><Report name=\"big\">\n", end: "</Report></NessusClientData_v2>\n",
		hostStart: "<ReportHost name=%q><HostProperties><tag name=\"os\">linux</tag></HostProperties>\n", hostEnd: "</ReportHost>\n",
		finding: func(check int) string {
			var text, tags strings.Builder
			for i := range check % 8 { // from none to seven CVEs
				fmt.Fprintf(&text, "\n\n  - %s (%s)", flaw(check*8+i), cve(check*8+i))
				fmt.Fprintf(&tags, "<cve>%s</cve>\n", cve(check*8+i))
			}
			for name := range strings.FieldsSeq("fname plugin_type risk_factor script_version exploit_available patch_publication_date plugin_publication_date plugin_modification_date vuln_publication_date cpe xref see_also") {
				fmt.Fprintf(&tags, "<%s>value %d</%[1]s>\n", name, check)
			}
			return fmt.Sprintf(`<ReportItem port="443" svc_name="www" protocol="tcp" severity="3" pluginID="%d" pluginName="Product %[1]d &lt; 2.0 Multiple Vulnerabilities">
<description>The host runs a version of the product that is older than 2.0, and so is affected by several flaws.%s</description>
<synopsis>The remote service is out of date.</synopsis>
<solution>Upgrade to version 2.0 or later.</solution>
<cvss3_vector>%s</cvss3_vector>
<cvss_vector>CVSS2#AV:N/AC:L/Au:N/C:P/I:P/A:P</cvss_vector>
%s<plugin_output>%s</plugin_output>
</ReportItem>
`, check, &text, vector, &tags, strings.Repeat("Installed version : 1.0 &amp; older\n", 10))
		},
	}
}

func trivy() format {
	return format{
		start: `{"SchemaVersion": 2, "ArtifactName": "fleet", "ArtifactType": "filesystem", "Results": [`, end: "]}\n", separator: ",",
		hostStart: "\n{\"Target\": %q, \"Class\": \"os-pkgs\", \"Vulnerabilities\": [", hostEnd: "]}",
		finding: func(check int) string {
			return fmt.Sprintf(`
  {
    "VulnerabilityID": %q,
    "PkgName": "package-%d",
    "InstalledVersion": "1.0",
    "Status": "fixed",
    "Title": "A flaw in package-%[2]d",
    "Description": %q,
    "CweIDs": ["CWE-787"],
    "CVSS": {"nvd": {"V3Vector": %q, "V3Score": 9.8}},
    "References": [%s
      "https://example.com/"
    ]
  }`, cve(check), check, flaw(check), vector, strings.Repeat("\n      \"https://example.com/security/advisories/2099/details\",", 12))
		},
	}
}
