"use strict";

function size(bytes) {
  const step = Math.min(3, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${(bytes / 1000 ** step).toFixed(step ? 1 : 0)} ${["bytes", "kB", "MB", "GB"][step]}`;
}

function explain(error) {
  const response = error.originalResponse;
  if (!response) return "The connection is lost. Send the same file again, and it goes on where it stopped.";
  try {
    return JSON.parse(response.getBody()).detail;
  } catch {
    return `The upload was not taken (HTTP ${response.getStatus()}). Reload the page and try again.`;
  }
}

// Survives a dropped connection, and a closed tab if the same file is chosen again.
function sendResumably(form, endpoint, file, metadata, show, cancelButton) {
  return new Promise((resolve, reject) => {
    const upload = new tus.Upload(file, {
      endpoint,
      metadata: { ...metadata, filename: file.name },
      headers: { "X-CSRFToken": form.elements.csrfmiddlewaretoken.value },
      chunkSize: 32 * 1024 * 1024,
      retryDelays: [0, 1000, 2000, 5000, ...Array(60).fill(10000)],
      fingerprint: async () => JSON.stringify([metadata, file.name, file.size, file.lastModified]),
      removeFingerprintOnSuccess: true,
      onShouldRetry: ({ originalResponse }) => {
        const status = originalResponse?.getStatus() ?? 0;
        const passing = [0, 409, 500, 502, 503, 504].includes(status);
        if (passing) show(0, "The connection broke. Trying again; what was sent is kept.");
        return passing;
      },
      onProgress: (sent, total) => show(sent / total || 0, sent < total ? `${size(sent)} of ${size(total)}` : "Storing…"),
      onError: (error) => reject(new Error(explain(error))),
      onSuccess: ({ lastResponse }) =>
        resolve({ id: upload.url.split("/").pop(), submission: lastResponse.getHeader("Speechboard-Submission") }),
    });
    cancelButton.onclick = () => {
      // A part that cannot be deleted now is dropped by the site later.
      upload.abort(true).catch(() => {});
      reject(new Error("The upload is cancelled. Nothing was submitted."));
    };
    upload.findPreviousUploads().then(([previous]) => {
      if (previous) upload.resumeFromPreviousUpload(previous);
      upload.start();
    });
  });
}
