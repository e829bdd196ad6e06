"use strict";

const resumableWords = document.currentScript.dataset;

function filled(text, values) {
  return text.replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

// The API goes by this header alone, and the page's language may not be the browser's.
function headersOf(form) {
  return { "X-CSRFToken": form.elements.csrfmiddlewaretoken.value, "Accept-Language": document.documentElement.lang };
}

function size(bytes) {
  const step = Math.min(3, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${(bytes / 1000 ** step).toFixed(step ? 1 : 0)} ${[resumableWords.bytes, "kB", "MB", "GB"][step]}`;
}

function explain(error) {
  const response = error.originalResponse;
  if (!response) return resumableWords.lost;
  try {
    return JSON.parse(response.getBody()).detail;
  } catch {
    return filled(resumableWords.refused, { status: response.getStatus() });
  }
}

// Survives a dropped connection, and a closed tab if the same file is chosen again.
function sendResumably(form, endpoint, file, metadata, show, cancelButton) {
  const isSubmission = "check_only" in metadata;
  return new Promise((resolve, reject) => {
    const upload = new tus.Upload(file, {
      endpoint,
      metadata: { ...metadata, filename: file.name },
      headers: headersOf(form),
      chunkSize: 32 * 1024 * 1024,
      // In one request, a small file's time of receipt does not wait for the site's first answer.
      uploadDataDuringCreation: isSubmission && file.size <= 8 * 1024 * 1024,
      retryDelays: [0, 1000, 2000, 5000, ...Array(60).fill(10000)],
      fingerprint: async () => JSON.stringify([metadata, file.name, file.size, file.lastModified]),
      removeFingerprintOnSuccess: true,
      onShouldRetry: ({ originalResponse }) => {
        const status = originalResponse?.getStatus() ?? 0;
        const passing = [0, 409, 500, 502, 503, 504].includes(status);
        // The site cannot begin an upload just now, but it holds bytes that come along, and keeps their time.
        if (status === 503 && !upload.url && isSubmission) upload.options.uploadDataDuringCreation = true;
        if (passing) show(0, resumableWords.retrying);
        return passing;
      },
      onProgress: (sent, total) => {
        const amount = filled(resumableWords.sent, { sent: size(sent), total: size(total) });
        show(sent / total || 0, sent < total ? amount : resumableWords.storing);
      },
      onError: (error) => reject(new Error(explain(error))),
      onSuccess: ({ lastResponse }) =>
        resolve({
          id: upload.url.split("/").pop(),
          submission: lastResponse.getHeader("Speechboard-Submission"),
          page: lastResponse.getHeader("Speechboard-Page"),
        }),
    });
    cancelButton.onclick = () => {
      // A part that cannot be deleted now is dropped by the site later.
      upload.abort(true).catch(() => {});
      reject(new Error(resumableWords.cancelled));
    };
    upload.findPreviousUploads().then(([previous]) => {
      if (previous) upload.resumeFromPreviousUpload(previous);
      upload.start();
    });
  });
}
