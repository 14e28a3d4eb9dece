// Downloads are made in the page. Chrome sends a `download` link past the service worker that
// QIIME 2 View serves from, and only opens one that points at a file on disk.
"use strict";

function downloads(link, makeBlob) {
  link.onclick = async (event) => {
    event.preventDefault();
    const href = URL.createObjectURL(await makeBlob());
    const download = link.getAttribute("href");
    Object.assign(document.createElement("a"), { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
}

for (const link of document.querySelectorAll("a[data-packed]")) {
  downloads(link, () => {
    const bytes = Uint8Array.from(atob(link.dataset.packed), (letter) => letter.charCodeAt(0));
    const svg = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    return new Response(svg, { headers: { "Content-Type": "image/svg+xml" } }).blob();
  });
}
