// readReport unpacks what data.go wrote, and ties its parts together.
function readReport(json) {
  const findings = JSON.parse(json);
  const report = {...findings.pop(), findings: findings.sort((a, b) => a.rank - b.rank)};
  const unpack = (finding, [id, score, source, role, ...evidence]) =>
    ({id, score, source, role, evidence, counts: !finding.informational && score >= report.minScore, ...report.entries[id]});
  report.assets.forEach((asset, index) => Object.assign(asset, {index, findings: []}));
  report.findings.forEach((finding) => {
    finding.assets = [...new Set(finding.places.map(([asset]) => report.assets[asset]))];
    finding.assets.forEach((asset) => asset.findings.push(finding));
    finding.links = finding.links.map((links) => links.map((link) => unpack(finding, link)));
    [finding.patterns, , finding.techniques] = finding.links.map((links) => links.filter((link) => link.counts));
  });
  return report;
}
