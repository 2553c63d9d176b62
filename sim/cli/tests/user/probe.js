// Appended to a report. It looks at the page as a reader would, and leaves its findings as JSON.
addEventListener("load", () => {
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const box = (element) => element.getBoundingClientRect();
  const timeline = document.querySelector(".timeline");
  const jobs = all(".job", timeline);
  const litJobs = () => jobs.filter((job) => getComputedStyle(job).opacity === "1");

  const dependant = jobs.find((job) => job.dataset.after);
  dependant.dispatchEvent(new Event("pointerover", { bubbles: true }));
  const lit = litJobs().map((job) => job.dataset.key);
  const detail = document.getElementById("detail").textContent;
  document.getElementById("frame").dispatchEvent(new Event("pointerleave"));

  const findings = {
    heading: document.querySelector("h1").textContent,
    scripts: document.scripts.length,
    requests: performance.getEntriesByType("resource").length,
    references: all("[src], [href]:not([href^='#'])").length,
    overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
    charts: all(".chart svg").filter((chart) => box(chart).height > 100 && chart.querySelector("polyline")).length,
    lanes: all(".lane", timeline).map((lane) => lane.textContent),
    jobs: jobs.length,
    legibleJobs: jobs.filter((job) => all("rect", job).every((part) => box(part).width >= 6)).length,
    jobRows: all(".steps tbody tr:not(.sync)").length,
    graphMisfit: Math.round(box(document.querySelector(".steps svg")).height - box(document.querySelector(".steps table")).height),
    arrows: all(".arrow", timeline).filter((arrow) => arrow.getTotalLength() > 5).length,
    syncPoints: all(".sync", timeline).length,
    systemRows: all("#systems tbody tr").length,
    archetypeRows: all("#archetypes tbody tr").length,
    lit,
    shouldBeLit: [...dependant.dataset.after.split(" "), dependant.dataset.key],
    detailIsOfTheJob: detail.startsWith(`${dependant.dataset.key}. `),
    litAfterwards: litJobs().length,
  };
  document.documentElement.textContent = `FINDINGS${JSON.stringify(findings)}FINDINGS`;
});
