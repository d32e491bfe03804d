"use strict";

const element = (tag, className, ...children) => {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
};

// Going back to a page, a browser puts its controls as they were left, and sends no event to say so.
// So what is displayed is worked out from the controls, now and after every return.
const follow = (show) => {
  show();
  for (const type of ["pageshow", "popstate"]) {
    addEventListener(type, () => {
      show();
      setTimeout(show);
    });
  }
};
