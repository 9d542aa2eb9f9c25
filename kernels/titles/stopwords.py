"""Words that say nothing of a title's subject, by the name of their language's Snowball stemmer. Model-labelled."""

STOP_WORDS = {
    "english": """
        a about above after again against all also am an and any are as at be because been before being below between
        both but by can could did do does doing don't down during each few for from further get had has have having he
        her here hers him his how i if in including into is it it's its just may me more most much must my no nor not
        now of off on once only or other our out over own same she should so some such than that the their them then
        there these they this those through to too under until up us very via was we were what when where which while
        who whom why will with without would you your
    """,
    "german": """
        aber alle als am an auch auf aus bei beim bis das dass dem den der des die diese dieser dieses durch ein eine
        einem einen einer eines er es für gibt hat haben hier ich ihr ihre im in ist kann mehr mit nach nicht noch nur
        oder sich sie sind so um und uns unter vom von vor war was werden wie wir wird wurde zu zum zur über
    """,
    "french": """
        a au aux avec c ce ces cette comme d dans de des du elle en est et il ils j je l la le les leur lui mais n ne
        nos notre nous on ou où par pas plus pour qu que qui s sa sans se ses son sont sur tous tout un une vos votre
        vous y à été être
    """,
    "spanish": """
        a al como con cómo de del desde el ella en entre es esta este fue ha han hasta la las le lo los me mi muy más
        no nos o para pero por que qué se ser si sin sobre son su sus también te todo todos tu un una uno y ya
    """,
    "italian": """
        a ad agli ai al all alla alle anche che chi come con d da dal dall dalla degli dei del dell della delle di e
        ed gli ha i il in l la le lo ma nei nel nell nella non o per più se si sono su sua sul sulla suo tra tutti un
        una uno è
    """,
    "portuguese": """
        a ao aos as com como da das de do dos e ela ele em entre esta este foi mais mas na nas no nos não o os ou para
        pela pelo por que se sem ser seu sobre sua são também um uma você à é
    """,
    "dutch": """
        aan al als bij dan dat de deze die dit door een en er heeft het hij hoe ik in is je kan maar meer met naar
        niet nog of om onze ook op over te tot u uit uw van voor was wat we worden wordt ze zijn
    """,
    "swedish": """
        att av de den det du där efter eller en ett från för han har i inte jag kan med och om på som till var är
    """,
    "polish": "a ale czy dla do i jak jest na nie o od oraz po przez się są to w we z za ze że",
    "turkish": """
        ama bir bu da daha de en gibi hakkında ile için kadar mi mı nasıl ne nedir olan olarak ve veya çok
    """,
    "indonesian": "adalah akan atau dalam dan dari dengan di ini itu juga ke oleh pada sebagai tidak untuk yang",
    "russian": """
        а без бы был была было были в во вы где да для до его ее если есть же за и из или их к как ко ли мы на над не
        нет но о об он она они от по под при про с со так также то у уже что это этот я
    """,
    "greek": """
        από για δεν είναι η θα και με μια να ο οι που σε στα στη στην στο στον τα τη την της τις το τον του των ένα
    """,
    "arabic": """
        في من على الى عن مع و او ان ما لا لم لن هذا هذه ذلك التي الذي هو هي كان كانت قد بعد قبل بين كل عند حتى ثم كيف
        هل ضد حول خلال به بها له لها
    """,
    "hindi": "का की के को में से पर और है हैं था थी ने यह वह एक भी तो कि नहीं लिए क्या कैसे",
}
# What any site says of itself.
WEB_WORDS = """
    com org net www http https html htm php amp home homepage page site website web official online welcome free find
    information info wikipedia encyclopedia
"""
