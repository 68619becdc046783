const OFFERS = [
  "Sencha from Shizuoka, steamed in April and best brewed at seventy degrees",
  "Assam from Dibrugarh, picked in June, malty and strong enough for milk",
  "Oolong from Nantou, rolled by hand and good for four infusions",
  "Keemun from Anhui, smooth, with a little smoke and cocoa",
  "Ceylon from Uva, brisk and bright, the one for iced tea",
  "Darjeeling from Kurseong, the first flush of March, light and floral",
  "Genmaicha from Kyoto, green leaves mixed with toasted rice",
  "Pu-erh from Yunnan, pressed into cakes and aged for five years",
  "Silver Needle from Fuding, nothing but buds, dried in the sun",
];

// Scores every offer on the main thread, for 600 ms, to choose one.
function bestOffer() {
  const scores = OFFERS.map(() => 0);
  const end = performance.now() + 600;
  while (performance.now() < end) {
    OFFERS.forEach((offer, place) => {
      scores[place] += offer.length;
    });
  }
  return OFFERS[scores.indexOf(Math.max(...scores))];
}

setTimeout(() => {
  document.querySelector("#offer").textContent = `This week: 10% off ${bestOffer()}`;
}, 50);
