// Without a validator, the page asks no other host about the document.
const place = document.getElementById("api");
SwaggerUIBundle({ url: place.dataset.document, domNode: place, validatorUrl: null, filter: true, deepLinking: true });
